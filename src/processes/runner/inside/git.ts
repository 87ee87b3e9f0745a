import { closeSync, cpSync, existsSync, mkdtempSync, openSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "commit.gpgSign=false",
  "core.splitIndex=false",
  "gc.auto=0",
  "maintenance.auto=false",
].flatMap((setting) => ["-c", setting]);

/** The repository of the current directory and no other, with nothing that the agent set up in its home. */
const envHere = (): Record<string, string | undefined> => ({
  ...process.env,
  GIT_DIR: join(process.cwd(), ".git"),
  GIT_WORK_TREE: process.cwd(),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_OPTIONAL_LOCKS: "0",
  LC_ALL: "C",
});

let env = envHere();

export function spawnGit(
  args: string[],
  input?: string | Buffer,
  maxBuffer?: number,
): Bun.SyncSubprocess<"pipe", "pipe"> {
  return Bun.spawnSync(["git", ...SETTINGS, ...args], { env, maxBuffer, stdin: input ? Buffer.from(input) : "ignore" });
}

export function git(args: string[], input?: string | Buffer): string {
  const { success, stdout, stderr } = spawnGit(args, input);
  if (!success) throw new Error(`git ${args.join(" ")}: ${stderr.toString().trim()}`);
  return stdout.toString().replace(/\n$/, "");
}

/** Gives undefined when git fails: for questions whose answer may be "there is none". */
export function askGit(args: string[]): string | undefined {
  const { success, stdout } = spawnGit(args);
  return success ? stdout.toString().replace(/\n$/, "") : undefined;
}

export const succeeds = (args: string[]): boolean => spawnGit(args).success;

/** For commands that were given `-z`. */
export const listed = (args: string[]): string[] => git(args).split("\0").filter(Boolean);

export type IndexEntry = Record<"mode" | "oid" | "stage" | "path", string>;

export const indexEntries = (): IndexEntry[] =>
  listed(["ls-files", "-z", "--stage"]).map((entry) => {
    const [, mode = "", oid = "", stage = "", path = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(entry) ?? [];
    return { mode, oid, stage, path };
  });

/** From now on, git stages into a copy of the agent's index, and leaves that alone. */
export function useCopyOfIndex(): void {
  const copy = join(tmpdir(), "index");
  if (existsSync(".git/index")) cpSync(".git/index", copy, { preserveTimestamps: true });
  env = { ...env, GIT_INDEX_FILE: copy };
}

/** Runs `action` with an index of its own, which holds `commit`. */
export function withIndexOf<Value>(commit: string, action: () => Value): Value {
  const outer = env;
  env = { ...env, GIT_INDEX_FILE: join(mkdtempSync(join(tmpdir(), "index-")), "index") };
  try {
    git(["read-tree", commit]);
    return action();
  } finally {
    env = outer;
  }
}

/** Appends what git prints to a file, however much that is. It can read the `borrowed` object directories too. */
export function gitInto(file: string, args: string[], input: string, borrowed: string[]): void {
  const output = openSync(file, "a");
  const { success, stderr } = Bun.spawnSync(["git", ...SETTINGS, ...args], {
    env: { ...env, GIT_ALTERNATE_OBJECT_DIRECTORIES: borrowed.map((path) => JSON.stringify(path)).join(":") },
    stdio: [Buffer.from(input), output, "pipe"],
  });
  closeSync(output);
  if (!success) throw new Error(`git ${args.join(" ")}: ${stderr.toString().trim()}`);
}

/** Runs `action` with a submodule as the current directory and repository. */
export function inSubmodule<Value>(path: string, action: () => Value): Value {
  const outer = { directory: process.cwd(), env };
  process.chdir(path);
  env = envHere();
  try {
    return action();
  } finally {
    process.chdir(outer.directory);
    env = outer.env;
  }
}

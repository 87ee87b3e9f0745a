import { join } from "node:path";

/** The workspace's own repository and no other, with nothing that the agent set up in its home, and no hooks. */
const ENV = {
  ...process.env,
  GIT_DIR: join(process.cwd(), ".git"),
  GIT_WORK_TREE: process.cwd(),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_LITERAL_PATHSPECS: "1",
  LC_ALL: "C",
};
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "commit.gpgSign=false",
  "gc.auto=0",
  "maintenance.auto=false",
].flatMap((setting) => ["-c", setting]);

function spawnGit(args: string[], input?: string): Bun.SyncSubprocess<"pipe", "pipe"> {
  return Bun.spawnSync(["git", ...SETTINGS, ...args], { env: ENV, stdin: input ? Buffer.from(input) : "ignore" });
}

export function git(args: string[], input?: string): string {
  const { success, stdout, stderr } = spawnGit(args, input);
  if (!success) throw new Error(`git ${args.join(" ")}: ${stderr.toString().trim()}`);
  return stdout.toString().replace(/\n$/, "");
}

export const succeeds = (args: string[]): boolean => spawnGit(args).success;

/** For commands that were given `-z`. */
export const listed = (args: string[]): string[] => git(args).split("\0").filter(Boolean);

import { realpathSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { ColibriError } from "../protocol/errors.ts";
import { isWithin } from "./files.ts";
import { predatesBoot } from "./power-cuts.ts";
import { type RunOptions, type RunResult, run } from "./run.ts";

/** Nothing that a repository configures may run, and nothing is tidied behind its owner's back. */
const INERT = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"].flatMap(
  (setting) => ["-c", setting],
);

/** Git syncs packs, but not loose objects or refs. An object that a power cut has emptied spoils all that later holds it. */
const DURABLE = ["-c", "core.fsync=committed,reference"];

function gitEnv(): Record<string, string | undefined> {
  // Inherited variables such as GIT_DIR would point the command at another repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_|SSH|EXEC_PATH)/.test(name));
  return { ...Object.fromEntries(inherited), LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0" };
}

/** How to start git on the host, for the rare caller that must spawn it itself. */
export function gitCommand(directory: string, args: string[]): { argv: string[]; env: RunOptions["env"] } {
  return { argv: ["git", "-C", directory, ...INERT, ...DURABLE, ...args], env: gitEnv() };
}

/** A remote can put any words into git's messages. */
async function isInGitDirectory(path: string, repository: string): Promise<boolean> {
  const common = await askGit(repository, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  return common !== undefined && isWithin(realpathSync(path), realpathSync(common));
}

/** Runs git on the host, in the user's repository or Colibri's mirror. Never in a workspace: its agent controls that. */
export async function tryGit(directory: string, args: string[], options: RunOptions = {}): Promise<RunResult> {
  const { argv, env } = gitCommand(directory, args);
  const result = await run(argv, { ...options, env: { ...env, ...options.env } });
  // A power cut leaves git's locks behind, and only its message says which one is in the way.
  const named = result.exitCode !== 0 && /Unable to create '(.*\.lock)': File exists/.exec(result.stderr)?.[1];
  const lock = named && resolve(directory, named);
  if (!lock || !predatesBoot(lock) || !(await isInGitDirectory(lock, directory))) return result;
  rmSync(lock, { force: true });
  return tryGit(directory, args, options);
}

/** Gives what git printed, without its last newline, and throws when it fails. */
export async function git(directory: string, args: string[], options?: RunOptions): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(directory, args, options);
  if (exitCode !== 0) throw new ColibriError("INVALID_REPO", `git failed in ${directory}: ${stderr.trim()}`);
  return stdout.replace(/\n$/, "");
}

/** Gives undefined when git fails: for questions whose answer may be "there is none". */
export async function askGit(directory: string, args: string[]): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(directory, args);
  return exitCode === 0 ? stdout.replace(/\n$/, "") : undefined;
}

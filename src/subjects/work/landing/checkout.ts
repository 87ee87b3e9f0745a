import { closeSync, existsSync, lstatSync, openSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { lstat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Paths } from "../../../ground/config/paths.ts";
import { writeDurably } from "../../../ground/host/files.ts";
import { askGit, git, gitCommand, tryGit } from "../../../ground/host/git.ts";
import { predatesBoot, syncAll } from "../../../ground/host/power-cuts.ts";
import { processInfo } from "../../../ground/host/processes.ts";
import { PLAIN_DIFF } from "../../../ground/protocol/diff.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { changedPaths } from "../mirror/changes.ts";
import { fetchCommit, mirrorOf } from "../mirror/mirror.ts";
import { standingOf } from "../mirror/tips.ts";
import type { ChangedPath } from "../workshop.ts";

const LOOK_AGAIN_MS = 50;
const DURABLE_WITH_INDEX = ["-c", "core.fsync=added,reference"];
const CAREFUL = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures"];

/** One move of a branch of the user's. */
export interface Move {
  source: string;
  branch: string;
  onto: string;
  commit: string;
}

/** Holds what git printed, and the process that it is. Both are there only while a checkout is being written. */
function filesOf(paths: Paths, { source }: Move): { log: string; writer: string } {
  const mirror = mirrorOf(paths, source);
  return { log: join(mirror, "landing.log"), writer: join(mirror, "landing.pid") };
}

const gitPaths = async (checkout: string, names: string[]): Promise<string[]> =>
  (
    await git(checkout, ["rev-parse", "--path-format=absolute", ...names.flatMap((name) => ["--git-path", name])])
  ).split("\n");

/** Git syncs no file of a checkout, and no directory. The landing is recorded only once they are on the disk. */
async function syncMove(checkout: string, { source, branch, onto, commit }: Move): Promise<void> {
  const [changed, own] = await Promise.all([
    changedPaths(source, { from: onto, to: commit }),
    gitPaths(checkout, ["index", `refs/heads/${branch}`]),
  ]);
  const files = changed.map(({ path }) => join(checkout, path));
  await Promise.all([syncAll(checkout, new Set([...files, ...files.map(dirname)])), syncAll(source, own.map(dirname))]);
}

/**
 * Moves a branch forward, along with the checkout that has it, if any. Git refuses when it would overwrite a change or
 * an untracked or ignored file, and when the branch is being rebased. It is detached and has no pipe, so it finishes
 * whatever becomes of the daemon. Gives false if the branch is no longer where the move starts.
 */
export async function advanceBranch(paths: Paths, move: Move): Promise<boolean> {
  const { source, branch, onto, commit } = move;
  const { tip, checkedOutIn } = await standingOf(source, branch);
  if (tip !== onto) return false;
  const refusal = (said: string): ColibriError =>
    new ColibriError(
      "INVALID_REPO",
      `Git would not move it. If a rebase or merge is under way there, finish that and land again. Git said: ${said}`,
    );
  if (checkedOutIn === "") {
    return fetchCommit(source, ".", `${commit}:refs/heads/${branch}`).then(
      () => true,
      (error: Error) => Promise.reject(refusal(error.message)),
    );
  }
  const { log, writer } = filesOf(paths, move);
  writeDurably(writer, "");
  const output = openSync(log, "w");
  const { argv, env } = gitCommand(checkedOutIn, [...DURABLE_WITH_INDEX, "merge", "--quiet", ...CAREFUL, commit]);
  const child = Bun.spawn(argv, {
    env: { ...env, GIT_REFLOG_ACTION: "colibri land" },
    stdio: ["ignore", output, output],
    detached: true,
  });
  closeSync(output);
  writeFileSync(writer, `${child.pid} ${processInfo(child.pid)?.startedAt}`);
  const exitCode = await child.exited;
  if (child.signalCode) throw new Error(`git was ended by ${child.signalCode} while it wrote ${checkedOutIn}.`);
  if (exitCode === 0) await syncMove(checkedOutIn, move);
  rmSync(writer);
  if (exitCode === 0) return true;
  throw refusal(readFileSync(log, "utf8").trim());
}

/**
 * Gives a search for the files of the user's that a change to a path would overwrite in the checkout that has a branch.
 * Git has the last word on that, but refuses a whole batch for one file.
 */
export async function occupiedIn(source: string, branch: string): Promise<(change: ChangedPath) => Promise<string[]>> {
  const { checkedOutIn } = await standingOf(source, branch);
  if (checkedOutIn === "") return async () => [];
  const listing = async (...args: string[]): Promise<Set<string>> =>
    new Set((await git(checkedOutIn, args)).split("\0"));
  const [changed, tracked, ignoresCase] = await Promise.all([
    listing(...PLAIN_DIFF, "--name-only", "--no-renames", "--ignore-submodules", "--diff-filter=d", "-z", "HEAD"),
    listing("ls-files", "-z"),
    askGit(checkedOutIn, ["config", "--type=bool", "core.ignoreCase"]),
  ]);
  // Where the file system ignores case, the new name of a file that is renamed only in case exists already.
  const folded = (path: string): string => (ignoresCase === "true" ? path.toLowerCase() : path);
  const [edited, known] = [new Set([...changed].map(folded)), new Set([...tracked].map(folded))];
  return async ({ path, deleted }) => {
    const parts = path.split("/");
    for (const step of parts.map((_, index) => parts.slice(0, index + 1).join("/"))) {
      if (edited.has(folded(step))) return [step];
      const found = await lstat(join(checkedOutIn, step)).catch(() => undefined);
      if (!found?.isDirectory()) return found && !known.has(folded(step)) ? [step] : [];
    }
    if (deleted || known.has(folded(path))) return [];
    const within = await listing("--literal-pathspecs", "ls-files", "-z", "--others", "--", path);
    // A repository there may be the very submodule that is being added.
    return [...within].filter((file) => file !== "" && file !== `${path}/`);
  };
}

/** Whether a file is the new version or the start of it, and so can only be git's doing. */
async function isPartlyWritten(checkout: string, commit: string, path: string): Promise<boolean> {
  const file = join(checkout, path);
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) return false;
  const found = stats.isSymbolicLink() ? readlinkSync(file, "latin1") : readFileSync(file, "latin1");
  const { exitCode, stdout } = await tryGit(checkout, ["cat-file", "--filters", `${commit}:${path}`], { raw: true });
  return exitCode === 0 && stdout.startsWith(found);
}

/** Takes away the files that git had begun, or that a power cut emptied. Those that the index has are written again. */
async function mendFiles(checkout: string, { source, onto, commit }: Move, moved: boolean): Promise<void> {
  const indexed = moved || (await askGit(checkout, ["diff-index", "--cached", "--quiet", commit])) !== undefined;
  const listing = async (where: string, args: string[]): Promise<string[]> => (await git(where, args)).split("\0");
  const suspects = new Set([
    ...(await listing(checkout, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"])),
    ...(indexed
      ? []
      : await listing(source, [...PLAIN_DIFF, "--name-only", "--no-renames", "--diff-filter=A", "-z", onto, commit])),
  ]);
  const changed = (await changedPaths(source, { from: onto, to: commit })).filter(({ path }) => suspects.has(path));
  for (const { path } of changed) if (await isPartlyWritten(checkout, commit, path)) rmSync(join(checkout, path));
  if (!indexed) return;
  const wanted = new Set(changed.map(({ path }) => path));
  const missing = (await listing(checkout, ["ls-files", "-z", "--deleted"])).filter((path) => wanted.has(path));
  const stdin = Buffer.from(missing.join("\0"));
  await git(checkout, [...DURABLE_WITH_INDEX, "checkout-index", "--index", "-z", "--stdin"], { stdin });
}

/**
 * After a restart: waits for a git that is still writing the checkout. If it died too, as in a power cut, this takes
 * away its locks and mends its files, so that the move is whole or can be made again. Nothing of the user's is touched.
 */
export async function recoverCheckout(paths: Paths, move: Move): Promise<void> {
  const { source, branch, onto, commit } = move;
  const { writer } = filesOf(paths, move);
  if (!existsSync(writer)) return;
  const [, pid, startedAt] = /^(\d+) (.*)$/.exec(readFileSync(writer, "utf8")) ?? [];
  const wasCut = predatesBoot(writer);
  while (pid && !wasCut && processInfo(Number(pid))?.startedAt === startedAt) await Bun.sleep(LOOK_AGAIN_MS);
  const { tip, checkedOutIn } = await standingOf(source, branch);
  if (checkedOutIn && (tip === onto || tip === commit)) {
    if (tip === onto || wasCut) {
      const locks = ["index", "HEAD", "ORIG_HEAD", `refs/heads/${branch}`].map((name) => `${name}.lock`);
      for (const lock of await gitPaths(checkedOutIn, locks)) rmSync(lock, { force: true });
      await mendFiles(checkedOutIn, move, tip === commit);
    }
    await syncMove(checkedOutIn, move);
  }
  rmSync(writer);
}

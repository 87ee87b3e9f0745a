import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Paths } from "../../../ground/config/paths.ts";
import { writeDurably } from "../../../ground/host/files.ts";
import { askGit, git, gitCommand, tryGit } from "../../../ground/host/git.ts";
import { processInfo } from "../../../ground/host/processes.ts";
import { PLAIN_DIFF } from "../../../ground/protocol/diff.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { changedPaths } from "../mirror/changes.ts";
import { DURABLE, fetchCommit, mirrorOf } from "../mirror/mirror.ts";
import { standingOf } from "../mirror/tips.ts";

const LOOK_AGAIN_MS = 50;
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
  const { argv, env } = gitCommand(checkedOutIn, [...DURABLE, "merge", "--quiet", ...CAREFUL, commit]);
  const child = Bun.spawn(argv, {
    env: { ...env, GIT_REFLOG_ACTION: "colibri land" },
    stdio: ["ignore", output, output],
    detached: true,
  });
  closeSync(output);
  writeFileSync(writer, `${child.pid} ${processInfo(child.pid)?.startedAt}`);
  const exitCode = await child.exited;
  if (child.signalCode) throw new Error(`git was ended by ${child.signalCode} while it wrote ${checkedOutIn}.`);
  rmSync(writer);
  if (exitCode === 0) return true;
  throw refusal(readFileSync(log, "utf8").trim());
}

/**
 * Gives a test for whether writing a path would overwrite something of the user's in the checkout that has a branch.
 * Git has the last word on that, but refuses a whole batch for one file.
 */
export async function occupiedIn(source: string, branch: string): Promise<(path: string) => boolean> {
  const { checkedOutIn } = await standingOf(source, branch);
  if (checkedOutIn === "") return () => false;
  const listing = async (...args: string[]): Promise<Set<string>> =>
    new Set((await git(checkedOutIn, args)).split("\0"));
  const [changed, tracked] = await Promise.all([
    listing(...PLAIN_DIFF, "--name-only", "--no-renames", "--ignore-submodules", "--diff-filter=d", "-z", "HEAD"),
    listing("ls-files", "-z"),
  ]);
  return (path) =>
    changed.has(path) ||
    (!tracked.has(path) && existsSync(join(checkedOutIn, path)) && !statSync(join(checkedOutIn, path)).isDirectory());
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

/**
 * After a restart: waits for a git that is still writing the checkout. If it died too, as in a power cut, this takes
 * away its locks and the files that it had written, so that the move can be made again. Nothing of the user's is touched.
 */
export async function recoverCheckout(paths: Paths, move: Move): Promise<void> {
  const { source, branch, onto, commit } = move;
  const { writer } = filesOf(paths, move);
  if (!existsSync(writer)) return;
  const [, pid, startedAt] = /^(\d+) (.*)$/.exec(readFileSync(writer, "utf8")) ?? [];
  while (pid && processInfo(Number(pid))?.startedAt === startedAt) await Bun.sleep(LOOK_AGAIN_MS);
  const { tip, checkedOutIn } = await standingOf(source, branch);
  if (tip === onto && checkedOutIn) {
    const locks = ["index.lock", "HEAD.lock", "ORIG_HEAD.lock", `refs/heads/${branch}.lock`].flatMap((name) => [
      "--git-path",
      name,
    ]);
    for (const lock of (await git(checkedOutIn, ["rev-parse", "--path-format=absolute", ...locks])).split("\n"))
      rmSync(lock, { force: true });
    // Once the index is written, so are all the files.
    const indexed = (await askGit(checkedOutIn, ["diff-index", "--cached", "--quiet", commit])) !== undefined;
    const altered = await git(checkedOutIn, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
    const suspects = new Set(indexed ? [] : altered.split("\0"));
    const added = new Set(
      (await git(source, [...PLAIN_DIFF, "--name-only", "--no-renames", "--diff-filter=A", "-z", onto, commit])).split(
        "\0",
      ),
    );
    for (const { path } of indexed ? [] : await changedPaths(source, { from: onto, to: commit })) {
      if ((suspects.has(path) || added.has(path)) && (await isPartlyWritten(checkedOutIn, commit, path)))
        rmSync(join(checkedOutIn, path));
    }
  }
  rmSync(writer);
}

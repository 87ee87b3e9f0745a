import { askGit, git, tryGit } from "../../../ground/host/git.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { handOver } from "../mirror/handing-over.ts";
import { contains, DURABLE, fetchCommit, notePin, withMirror } from "../mirror/mirror.ts";

/** A merge driver from the user's config could be called up by a repository's attributes. */
const NO_USER_CONFIG = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
const USAGE_EXIT_CODE = 129;

export interface Merge {
  onto: string;
  head: string;
  message: string;
  author: { name: string; email: string };
}

export async function headOf(source: string, branch: string): Promise<string> {
  const head = await askGit(source, ["show-ref", "--verify", "--hash", `refs/heads/${branch}`]);
  if (!head) throw new ColibriError("INVALID_REPO", `${source} has no branch named ${branch}.`);
  return head;
}

/** Merges in the mirror, with no files checked out, so nothing of the repository's own is run. */
export function merge(
  mirror: string,
  { onto, head, message, author }: Merge,
): Promise<{ commit: string } | { conflicts: string[] }> {
  return withMirror(mirror, async () => {
    if (await contains(mirror, head, onto)) return { commit: head };
    const { exitCode, stdout, stderr } = await tryGit(
      mirror,
      [...DURABLE, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", onto, head],
      { env: NO_USER_CONFIG },
    );
    const [tree = "", ...conflicts] = stdout.split("\0").filter(Boolean);
    if (exitCode === 1 && tree !== "") return { conflicts };
    if (exitCode === USAGE_EXIT_CODE) throw new ColibriError("INVALID_REPO", "Merging needs git 2.38 or later.");
    if (exitCode !== 0) throw new ColibriError("INVALID_REPO", `git could not merge: ${stderr.trim()}`);
    const identity = ["-c", `user.name=${author.name}`, "-c", `user.email=${author.email}`];
    const commit = await git(mirror, [...DURABLE, ...identity, "commit-tree", tree, "-p", onto, "-p", head], {
      env: NO_USER_CONFIG,
      stdin: Buffer.from(message),
    });
    notePin(commit);
    await git(mirror, [...DURABLE, "update-ref", `refs/bases/${commit}`, commit]);
    return { commit };
  });
}

/**
 * Moves a branch forward, along with the checkout that has it, if any. Git refuses when that is not a fast-forward,
 * when it would overwrite a change or an untracked or ignored file, and when the branch is being rebased.
 */
export async function fastForward(
  source: string,
  mirror: string,
  branch: string,
  onto: string,
  commit: string,
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  await withMirror(mirror, () => handOver(mirror, source, commit, onto));
  const checkout = await git(source, ["for-each-ref", "--format=%(worktreepath)", ref]);
  if (checkout === "") return fetchCommit(source, ".", `${commit}:${ref}`);
  const careful = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures"];
  await git(checkout, [...DURABLE, "merge", "--quiet", ...careful, commit], {
    env: { GIT_REFLOG_ACTION: "colibri land" },
  });
}

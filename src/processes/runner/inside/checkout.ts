import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Checkpoint } from "../../../ground/protocol/revision.ts";
import { git, succeeds } from "./git.ts";
import { excludeUntracked } from "./provisions.ts";
import { type Clone, initRepository } from "./repository.ts";
import { stageEverything, whileReadable } from "./stage.ts";
import { checkOutSubmodules, withSubmodulesFollowing } from "./submodules.ts";
import { followTarget, takeSurroundings } from "./surroundings.ts";

/** Retention drops what only tasks that finished long ago had need of. */
function requireCommit(commit: string): void {
  if (succeeds(["cat-file", "-e", commit])) return;
  throw new Error(`Commit ${commit.slice(0, 8)} is no longer kept (retention.mirror_age). Submit the task anew.`);
}

/** Makes a shared checkout the task's own. Only the files that differ are written. */
function adopt(clone: Clone, shared: string): void {
  const { branch, start, shallow } = clone;
  writeFileSync(".git/HEAD", `ref: refs/heads/${branch}\n`);
  mkdirSync(dirname(`.git/refs/heads/${branch}`), { recursive: true });
  writeFileSync(`.git/refs/heads/${branch}`, `${start}\n`);
  if (shallow !== "") writeFileSync(".git/shallow", shallow);
  if (start === shared) return;
  // The first looks at no other file, and refuses to replace one that setup made.
  withSubmodulesFollowing(
    clone,
    () => succeeds(["read-tree", "-m", "-u", start]) || git(["read-tree", "--reset", "-u", start]),
  );
}

/** What lies beneath a workspace that shares its files. */
export interface Beneath {
  /** The commit whose checkout is there. */
  shared?: string;
  /** Setup's files, or copied ones, are there. */
  provided?: boolean;
}

/** Gives the paths of the submodules. */
export function checkOut({ shared, provided, ...clone }: Clone & Beneath): string[] {
  if (!shared) initRepository(clone);
  takeSurroundings(clone);
  try {
    if (shared) adopt(clone, shared);
    else git(["-c", "checkout.workers=0", "checkout", "--quiet", "--force", "-B", clone.branch, clone.start]);
  } catch (error) {
    requireCommit(clone.start);
    throw error;
  }
  const submodules = checkOutSubmodules(clone);
  if (provided) excludeUntracked();
  return submodules;
}

/**
 * Makes the workspace what was saved: the files of `start`, and with a checkpoint the HEAD, index, branches and stashes
 * that went with them. One that is not `fresh` holds earlier work, all of which has been saved.
 */
export function restore({ checkpoint, fresh, ...clone }: Clone & { checkpoint?: Checkpoint; fresh: boolean }): void {
  const { start } = clone;
  const { head = start, index = head, branches = {}, stashes = [] } = checkpoint ?? {};
  requireCommit(start);
  if (!fresh) {
    followTarget(clone);
    for (const command of ["merge", "rebase", "cherry-pick"]) succeeds([command, "--quit"]);
    // Files that were new are in the index for a moment, so that those which have gone are removed.
    withSubmodulesFollowing(clone, () => {
      whileReadable(() => stageEverything({ base: start, start: "HEAD" }));
      git(["read-tree", "--reset", "-u", start]);
    });
  }
  const branch = checkpoint ? checkpoint.branch : clone.branch;
  if (branch !== undefined) git(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  git(["update-ref", ...(branch === undefined ? ["--no-deref"] : []), "HEAD", head]);
  git(["read-tree", "--reset", index]);
  if (!fresh) return;
  for (const [name, commit] of Object.entries(branches)) git(["update-ref", `refs/heads/${name}`, commit]);
  for (const stash of stashes.toReversed())
    git(["stash", "store", "--message", git(["log", "-1", "--format=%s", stash]), stash]);
}

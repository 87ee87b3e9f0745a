import { appendFileSync } from "node:fs";
import { git, listed, succeeds } from "./git.ts";
import { type Clone, initRepository } from "./repository.ts";
import { checkOutSubmodules, inEveryRepository, withSubmodulesFollowing } from "./submodules.ts";

/** Lists the files that a merge left with conflict markers. */
export const CONFLICTS_FILE = ".git/colibri-conflicts";

/** Retention drops what only tasks that finished long ago had need of. */
function requireCommit(commit: string): void {
  if (succeeds(["cat-file", "-e", commit])) return;
  throw new Error(`Commit ${commit.slice(0, 8)} is no longer kept (retention.mirror_age). Submit the task anew.`);
}

/** Gives the paths of the submodules. */
export function checkOut(clone: Clone): string[] {
  initRepository(clone);
  try {
    git(["-c", "checkout.workers=0", "checkout", "--quiet", "--force", "-B", clone.branch, clone.start]);
  } catch (error) {
    requireCommit(clone.start);
    throw error;
  }
  return checkOutSubmodules(clone);
}

/** Gives the files in conflict, and leaves such a merge to be committed. */
function merge(commit: string): string[] {
  try {
    git(["merge", "--quiet", "--no-edit", "--ff", "--message", `Merge ${commit.slice(0, 8)}`, commit]);
    return [];
  } catch (error) {
    requireCommit(commit);
    const unmerged = listed(["diff", "-z", "--name-only", "--diff-filter=U"]);
    if (unmerged.length === 0) throw error;
    return unmerged;
  }
}

/** Merges each commit that the workspace lacks. A conflict is committed with its markers, for the agent to resolve. */
export function mergeIn({ commits, ...clone }: Clone & { commits: string[] }): { head: string; conflicts: string[] } {
  const conflicts: string[] = [];
  for (const commit of commits) {
    if (succeeds(["merge-base", "--is-ancestor", commit, "HEAD"])) continue;
    const unmerged = withSubmodulesFollowing(clone, () => merge(commit));
    if (unmerged.length === 0) continue;
    conflicts.push(...unmerged);
    git(["update-index", "-z", "--add", "--remove", "--stdin"], unmerged.map((path) => `${path}\0`).join(""));
    git(["commit", "--quiet", "--no-edit"]);
  }
  if (conflicts.length > 0) appendFileSync(CONFLICTS_FILE, conflicts.map((path) => `${path}\0`).join(""));
  return { head: git(["rev-parse", "HEAD"]), conflicts };
}

/** Undoes what a check did to the workspace. The work itself has been committed by then. */
export function tidy(): void {
  inEveryRepository(() => {
    git(["reset", "--quiet", "--hard"]);
    git(["clean", "--quiet", "--force", "-d"]);
  });
}

import { appendFileSync, writeFileSync } from "node:fs";
import { git, listed, succeeds } from "./git.ts";

/** Lists the files that a merge left with conflict markers. */
export const CONFLICTS_FILE = ".git/colibri-conflicts";

/** What is needed to make the workspace's repository. */
export interface Clone {
  /** The mirror's objects, as the sandbox sees them. */
  objects: string;
  /** The mirror's list of commits whose parents it lacks. */
  shallow: string;
  branch: string;
  start: string;
}

export function initRepository({ objects, shallow, branch, start }: Clone): void {
  const format = start.length === 40 ? "sha1" : "sha256";
  git(["init", "--quiet", "--template=", `--initial-branch=${branch}`, `--object-format=${format}`]);
  writeFileSync(".git/objects/info/alternates", `${objects}\n`);
  if (shallow !== "") writeFileSync(".git/shallow", shallow);
}

export function checkOut(clone: Clone): void {
  initRepository(clone);
  git(["-c", "checkout.workers=0", "checkout", "--quiet", "--force", "-B", clone.branch, clone.start]);
}

/** Merges each commit that the workspace lacks. A conflict is committed with its markers, for the agent to resolve. */
export function mergeIn({ commits }: { commits: string[] }): { head: string; conflicts: string[] } {
  const conflicts: string[] = [];
  for (const commit of commits) {
    if (succeeds(["merge-base", "--is-ancestor", commit, "HEAD"])) continue;
    const merge = ["merge", "--quiet", "--no-edit", "--ff", "--message", `Merge ${commit.slice(0, 8)}`, commit];
    try {
      git(merge);
    } catch (error) {
      const unmerged = listed(["diff", "-z", "--name-only", "--diff-filter=U"]);
      if (unmerged.length === 0) throw error;
      conflicts.push(...unmerged);
      git(["commit", "--quiet", "--all", "--no-edit"]);
    }
  }
  if (conflicts.length > 0) appendFileSync(CONFLICTS_FILE, conflicts.map((path) => `${path}\0`).join(""));
  return { head: git(["rev-parse", "HEAD"]), conflicts };
}

/** Undoes what a check did to the workspace. The work itself has been committed by then. */
export function tidy(): void {
  git(["reset", "--quiet", "--hard"]);
  git(["clean", "--quiet", "--force", "-d"]);
}

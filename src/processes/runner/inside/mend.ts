import { existsSync, rmSync } from "node:fs";
import { isEmptyFile, treeAt } from "../../../ground/host/power-cuts.ts";
import { git, listed, succeeds, useCopyOfIndex } from "./git.ts";
import type { Clone } from "./repository.ts";
import { repair } from "./save.ts";
import { GIVEN_REFS } from "./surroundings.ts";

/** Without any of these, what is left of a repository is of no use. */
const VITAL = [".git/HEAD", ".git/config", ".git/objects/info/alternates"];
/** Git never leaves one of these empty, and stumbles over one that is. */
const NEVER_EMPTY = /^\.git\/(index$|refs\/|objects\/(\w\w\/|pack\/.*\.(pack|idx)$))/;

/**
 * Undoes what a power cut does to files that had not reached the disk. Git's own are made again, and a tracked file
 * that is empty gets its last committed or saved content, so that its loss is not taken for the agent's work.
 */
export function mend(clone: Clone & { base: string; firstHead: string }): void {
  for (const path of treeAt(".git")) if (NEVER_EMPTY.test(path) && isEmptyFile(path)) rmSync(path);
  const hasLostObjects = (): boolean =>
    succeeds(["rev-parse", "--verify", "HEAD"]) &&
    !succeeds(["rev-list", "--quiet", "--objects", "HEAD", `^${clone.base}`, `^${clone.start}`]);
  const vital = clone.target ? [...VITAL, GIVEN_REFS] : VITAL;
  if (vital.some(isEmptyFile) || hasLostObjects()) rmSync(".git", { recursive: true });
  repair(clone);
  // What was staged may be gone, while the index still names it.
  if (!existsSync(".git/index") || !succeeds(["rev-list", "--quiet", "--objects", "--indexed-objects"]))
    git(["read-tree", "HEAD"]);

  const known = git(["rev-parse", "HEAD"]) === clone.firstHead ? clone.start : "HEAD";
  const emptied = listed(["ls-tree", "-r", "-l", "-z", known])
    .flatMap((entry) => /^100\d+ blob \w+ +[1-9]\d*\t(.*)$/s.exec(entry)?.[1] ?? [])
    .filter(isEmptyFile);
  if (emptied.length === 0) return;
  useCopyOfIndex();
  git(["read-tree", known]);
  git(["checkout-index", "--force", "-z", "--stdin"], emptied.join("\0"));
}

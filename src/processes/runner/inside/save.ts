import { existsSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WORK_REF } from "../../../ground/protocol/attempt-spec.ts";
import { CONFLICTS_FILE } from "./checkout.ts";
import { keepOut } from "./copied.ts";
import { git, succeeds } from "./git.ts";
import { type Clone, initRepository } from "./repository.ts";
import { stageEverything } from "./stage.ts";

interface Save extends Clone {
  /** The commit that the daemon already has all of. */
  base: string;
  message: string;
  /** A directory of the files that were copied in, none of which may reach the branch. */
  copied?: string;
  /** What to call the bundle, which is written to the temp directory. */
  bundle: string;
}

export interface Saved {
  /** False when there is nothing new since `start`. */
  bundled: boolean;
  /** Files in which a merge's conflict markers are still there. */
  unresolved: string[];
  /** Submodules that hold work, which the bundle lacks. */
  leftIn: string[];
}

/** Commits whatever is in the workspace, on top of wherever the agent left HEAD, and bundles it. */
export function save(request: Save): Saved {
  const { base, start, message, bundle } = request;
  repair(request);
  const leftIn = stageEverything(request);
  const isInHistory = keepOut(request.copied, base);

  const tree = git(["write-tree"]);
  let [head = "", headTree] = git(["rev-parse", "HEAD", "HEAD^{tree}"]).split("\n");
  // An agent that went back to the base or beyond has made a change too, and a bundle needs a commit to carry it.
  const wentBack = head !== start && succeeds(["merge-base", "--is-ancestor", head, base]);
  const parent = wentBack ? base : isInHistory(head) ? start : head;
  if (tree !== headTree || parent !== head || wentBack) {
    head = git(["commit-tree", tree, "-p", parent], message);
    git(["update-ref", "HEAD", head]);
  }

  const unresolved = unresolvedConflicts();
  const aside = git(["for-each-ref", `--no-merged=${head}`, "--format=%(refname)", "refs/heads", "refs/stash"])
    .split("\n")
    .filter((ref) => ref !== "" && !isInHistory(ref));
  if (head === start && aside.length === 0) return { bundled: false, unresolved, leftIn };
  git(["update-ref", WORK_REF, head === base ? git(["commit-tree", tree, "-p", base], message) : head]);
  git(["bundle", "create", "--quiet", join(tmpdir(), bundle), WORK_REF, ...aside, `^${base}`]);
  return { bundled: true, unresolved, leftIn };
}

/** Nothing else is running by now, so any lock is stale. The agent may also have removed or replaced the repository. */
function repair(clone: Clone & { base: string }): void {
  if (existsSync(".git/HEAD")) {
    for (const lock of new Bun.Glob("**/*.lock").scanSync({ cwd: ".git", absolute: true })) rmSync(lock);
  }
  if (succeeds(["merge-base", "HEAD", clone.base])) return;
  if (!existsSync(".git/HEAD")) rmSync(".git", { recursive: true, force: true });
  initRepository(clone);
  git(["update-ref", "HEAD", clone.start]);
  git(["read-tree", clone.start]);
}

function unresolvedConflicts(): string[] {
  if (!existsSync(CONFLICTS_FILE)) return [];
  const paths = new Set(readFileSync(CONFLICTS_FILE, "utf8").split("\0").filter(Boolean));
  return [...paths].filter((path) => succeeds(["grep", "--quiet", "--cached", "-e", "^<<<<<<< HEAD", "--", path]));
}

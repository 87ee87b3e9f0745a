import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Gitlink, gitlinksIn } from "../../../ground/protocol/gitlinks.ts";
import { askGit, git, inSubmodule, succeeds } from "./git.ts";
import { type Clone, initRepository } from "./repository.ts";

/** In a submodule, the commit that Colibri checked out there. */
const PINNED = "refs/colibri/pinned";

export const gitlinks = (): Gitlink[] => gitlinksIn(git(["ls-files", "-z", "--stage"]));

const submodules = (): Gitlink[] => (existsSync(".gitmodules") ? gitlinks() : []);
const isPopulated = (path: string): boolean => existsSync(join(path, ".git"));
const hasCommit = (commit: string): boolean => succeeds(["cat-file", "-e", commit]);
const commitAt = (path: string, name: string): string | undefined =>
  isPopulated(path) ? inSubmodule(path, () => askGit(["rev-parse", "--quiet", "--verify", name])) : undefined;

/** The section of `.gitmodules` that is about a path, such as `submodule.lib`. */
export function sectionOf(path: string): string | undefined {
  const key = askGit(["config", "-f", ".gitmodules", "--name-only", "--fixed-value", "--get-regexp", "\\.path$", path]);
  return key?.split("\n")[0]?.replace(/\.path$/, "");
}

const settingOf = (path: string, name: string): string | undefined =>
  askGit(["config", "-f", ".gitmodules", `${sectionOf(path)}.${name}`]);

/** Runs `action` in the workspace, and then in each submodule that Colibri checked out, with its path as a prefix. */
export function inEveryRepository<Value>(action: (prefix: string) => Value, prefix = ""): Value[] {
  const own = action(prefix);
  const inner = submodules().filter(({ path }) => commitAt(path, PINNED));
  return [own, ...inner.flatMap(({ path }) => inSubmodule(path, () => inEveryRepository(action, `${prefix}${path}/`)))];
}

function initSubmodule(clone: Clone, path: string): void {
  const url = settingOf(path, "url");
  inSubmodule(path, () => {
    initRepository(clone);
    if (url) git(["remote", "add", "--", "origin", url]);
  });
  // With this, `git submodule update --init` finds nothing to do.
  if (url) git(["config", "--", `${sectionOf(path)}.url`, url]);
}

/**
 * Brings each submodule to the commit that the index names, if the mirror has that and the agent has not moved it.
 * Gives the paths of them all.
 */
export function checkOutSubmodules(clone: Clone): string[] {
  const all = submodules();
  for (const { path, commit } of all) {
    if (!existsSync(path) || !hasCommit(commit) || commitAt(path, "HEAD") !== commitAt(path, PINNED)) continue;
    if (!isPopulated(path)) initSubmodule(clone, path);
    inSubmodule(path, () =>
      withSubmodulesFollowing(clone, () => {
        git(["checkout", "--quiet", "--detach", commit]);
        git(["update-ref", PINNED, commit]);
      }),
    );
  }
  return all.map(({ path }) => path);
}

/** Git leaves submodules as they were when it changes their entries, and the next commit would then undo the change. */
export function withSubmodulesFollowing<Value>(clone: Clone, change: () => Value): Value {
  const untouched = submodules().filter(({ path }) => !holdsWork(path));
  const value = change();
  const remaining = untouched.length > 0 ? git(["ls-files", "-z"]).split("\0") : [];
  for (const { path } of untouched.filter(({ path }) => isPopulated(path) && !remaining.includes(path))) {
    rmSync(path, { recursive: true });
    // Ordinary files may have taken its place.
    succeeds(["checkout", "--", path]);
  }
  checkOutSubmodules(clone);
  return value;
}

/** Whether a submodule has changes or commits that exist nowhere else. */
function holdsWork(path: string): boolean {
  if (!isPopulated(path)) return existsSync(path) && readdirSync(path).length > 0;
  const untracked = (settingOf(path, "ignore") ?? "none") === "none" ? "normal" : "no";
  const unshared = ["HEAD", "--branches", "refs/stash", "--not", PINNED, "--remotes"];
  return inSubmodule(
    path,
    () =>
      askGit(["status", "--porcelain", `--untracked-files=${untracked}`]) !== "" ||
      askGit(["rev-list", "--max-count=1", "--ignore-missing", ...unshared]) !== "" ||
      gitlinks().some((inner) => holdsWork(inner.path)),
  );
}

/**
 * `git add` has just pointed each of `before` at its submodule's head. That stands only where the agent moved it to a
 * commit that others can fetch. Gives the submodules that hold work, which no branch of this repository can carry.
 */
export function correctGitlinks(before: Gitlink[], start: string): string[] {
  const staged = new Set(before.length > 0 ? gitlinks().map(({ path }) => path) : []);
  const point = (path: string, commit: string): string => git(["update-index", "--cacheinfo", "160000", commit, path]);
  const holding: string[] = [];
  for (const { path, commit } of before.filter((link) => staged.has(link.path))) {
    const pinned = commitAt(path, PINNED);
    if (holdsWork(path)) {
      holding.push(path);
      if (pinned) point(path, pinned);
      else git(["reset", "--quiet", start, "--", path]);
    } else if (pinned && pinned === commitAt(path, "HEAD")) {
      const leftBehind = !hasCommit(commit) && inSubmodule(path, () => hasCommit(commit));
      if (!leftBehind) point(path, commit);
    }
  }
  return holding;
}

/** The commits that the agent has moved submodules to and the mirror lacks, without which no check could run. */
export function fetchedCommits(): { commit: string; pinned?: string; objects: string }[] {
  return submodules().flatMap(({ path, commit }) => {
    if (hasCommit(commit) || commitAt(path, "HEAD") !== commit) return [];
    const objects = inSubmodule(path, () => git(["rev-parse", "--path-format=absolute", "--git-path", "objects"]));
    return { commit, pinned: commitAt(path, PINNED), objects };
  });
}

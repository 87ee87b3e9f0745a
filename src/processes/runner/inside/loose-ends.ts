import { existsSync, lstatSync, readFileSync } from "node:fs";
import { askGit, git, listed, succeeds } from "./git.ts";
import { isGivenBranch } from "./surroundings.ts";

const EXCLUDES = ".git/info/exclude";
const MOST_NAMED = 30;
const MOST_OF_A_DIRECTORY = 5;
const LARGE_BYTES = 5 * 1024 * 1024;
const LITTER = /(\.(bak|backup|orig|rej|old|swp|tmp|log|pyc)|~)$|(^|\/)(nohup\.out|core(\.\d+)?|\.DS_Store)$/;

export interface LooseEnds {
  /** Branches and stashes with work that the workspace's files do not have. */
  aside: string[];
  /** New files that look as if they were not meant to stay. */
  litter: string[];
}

/** The agent's branches, but for the one that it is on, and its stashes. */
export function setAside(keep: (commit: string) => boolean): { branches: Record<string, string>; stashes: string[] } {
  const listing = git(["for-each-ref", "--format=%(HEAD) %(objectname) %(refname:lstrip=2)", "refs/heads"]);
  const others = [...listing.matchAll(/^ {2}(\w+) (.+)$/gm)].filter(
    ([, commit = "", name = ""]) => !isGivenBranch(name, commit) && keep(commit),
  );
  const stashes = askGit(["rev-list", "--walk-reflogs", "refs/stash", "--"])?.split("\n") ?? [];
  return {
    branches: Object.fromEntries(others.map(([, commit, name]) => [name, commit])),
    stashes: stashes.filter((commit) => commit !== "" && keep(commit)),
  };
}

/**
 * Looks at the workspace as the agent is about to hand it in, and changes nothing. What the mirror has was there
 * before, or has been asked about, unless it is among `unasked`.
 */
export function looseEnds({
  objects,
  since,
  unasked,
}: {
  objects: string;
  since: string;
  unasked: string[];
}): LooseEnds {
  const isNew = (commit: string): boolean =>
    unasked.includes(commit) ||
    !Bun.spawnSync(["git", "cat-file", "-e", commit], { env: { ...process.env, GIT_OBJECT_DIRECTORY: objects } })
      .success;
  const { branches, stashes } = setAside(
    (commit) => isNew(commit) && !succeeds(["merge-base", "--is-ancestor", commit, "HEAD"]),
  );
  const added = [
    ...listed(["ls-files", "-z", "--others", "--exclude-standard"]),
    ...listed(["diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", since]),
  ];
  const isLitter = (path: string): boolean => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats !== undefined && (LITTER.test(path) || stats.size > LARGE_BYTES);
  };
  return {
    aside: [
      ...Object.keys(branches).map((name) => `the branch ${name}`),
      ...(stashes.length > 0 ? ["the stash"] : []),
    ].slice(0, MOST_NAMED),
    litter: added.filter(isLitter).slice(0, MOST_NAMED),
  };
}

/** What is in the workspace and not in its commit: ignored files that setup did not make, empty directories, hidden edits. */
export function unsavedFiles(): string[] {
  const provided = new Set(existsSync(EXCLUDES) ? readFileSync(EXCLUDES, "utf8").split("\n") : []);
  const others = listed(["ls-files", "-z", "--others", "--directory"]).filter((path) => !provided.has(`/${path}`));
  const hidden = listed(["ls-files", "-z", "-v", "--stage"]).flatMap((entry) => {
    const [, blob, path = ""] = /^[a-zS] 100\d+ (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    return blob && existsSync(path) && askGit(["hash-object", "--", path]) !== blob
      ? `${path} (git was told to assume it unchanged)`
      : [];
  });
  return [...hidden, ...others.slice(0, MOST_NAMED).flatMap(filesIn)].slice(0, MOST_NAMED);
}

function filesIn(path: string): string[] {
  if (!path.endsWith("/")) return [path];
  try {
    const some = Iterator.from(new Bun.Glob("**").scanSync({ cwd: path, dot: true }))
      .take(MOST_OF_A_DIRECTORY + 1)
      .toArray();
    if (some.length === 0) return [`${path} (git keeps no empty directory)`];
    return some.length > MOST_OF_A_DIRECTORY ? [path] : some.map((file) => path + file);
  } catch {
    return [path];
  }
}

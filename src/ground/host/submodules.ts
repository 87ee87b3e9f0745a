import { type Gitlink, gitlinksIn } from "../protocol/gitlinks.ts";
import { askGit, git } from "./git.ts";

export async function submodulesOf(mirror: string, commit: string): Promise<Gitlink[]> {
  if ((await askGit(mirror, ["cat-file", "-e", `${commit}:.gitmodules`])) === undefined) return [];
  return gitlinksIn(await git(mirror, ["ls-tree", "-r", "-d", "-z", commit]));
}

/** These commits, and those of their submodules, as far as the mirror has them. */
export async function withSubmodules(mirror: string, commits: Iterable<string>): Promise<string[]> {
  const all = new Set(commits);
  for (const outer of all) {
    for (const { commit } of await submodulesOf(mirror, outer)) {
      if (!all.has(commit) && (await askGit(mirror, ["cat-file", "-t", commit])) === "commit") all.add(commit);
    }
  }
  return [...all];
}

import { git, listed } from "./git.ts";
import { correctGitlinks, gitlinks, sectionOf } from "./submodules.ts";

/** Git would record a repository made inside the workspace as a bare pointer, and leave its files behind. */
function openNestedRepositories(base: string): void {
  const added = git(["diff-index", "-z", "--cached", "--diff-filter=A", base]);
  for (const [, path = ""] of added.matchAll(/:000000 160000 [^\0]*\0([^\0]*)\0/g)) {
    if (!sectionOf(path)) git(["update-index", "--force-remove", "--", path]);
  }
  const nestedRepositories = (): string[] =>
    listed(["ls-files", "-z", "--others", "--exclude-standard"]).filter((path) => path.endsWith("/"));
  for (let nested = nestedRepositories(); nested.length > 0; nested = nestedRepositories()) {
    // With one entry beneath it in the index, a directory is an ordinary one. `add --all` drops the entry again.
    const empty = git(["hash-object", "-w", "--stdin"]);
    for (const path of nested) git(["update-index", "--add", "--cacheinfo", `100644,${empty},${path}.colibri-nested`]);
  }
}

/** Puts all of the work in the index, but for what is inside submodules. Gives those that hold some. */
export function stageEverything({ base, start }: { base: string; start: string }): string[] {
  openNestedRepositories(base);
  const before = gitlinks();
  git(["add", "--all"]);
  return correctGitlinks(before, start);
}

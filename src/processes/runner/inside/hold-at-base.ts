import { git, indexEntries } from "./git.ts";

/** Makes these files what they are in `base`. Git is told to leave them so, as when the agent undoes its own changes. */
export function holdAtBase({ base, paths }: { base: string; paths: string[] }): void {
  const listing = (some: string[]): string => some.map((path) => `${path}\0`).join("");
  const restore = ["restore", `--source=${base}`, "--ignore-skip-worktree-bits"];
  git([...restore, "--pathspec-from-file=-", "--pathspec-file-nul"], listing(paths));
  const tracked = new Set(indexEntries().map(({ path }) => path));
  git(["update-index", "-z", "--skip-worktree", "--stdin"], listing(paths.filter((path) => tracked.has(path))));
}

/** The entry by which a tree names a submodule's commit. */
export interface Gitlink {
  path: string;
  commit: string;
}

/** Reads what `git ls-tree -z` or `git ls-files -z --stage` printed. Entries in conflict are left out. */
export function gitlinksIn(listing: string): Gitlink[] {
  const entries = listing.matchAll(/(?:^|\0)160000 (?:commit )?([0-9a-f]+)(?: 0)?\t([^\0]*)/g);
  return [...entries].map(([, commit = "", path = ""]) => ({ path, commit }));
}

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { git, listed } from "./git.ts";

/**
 * Takes the copied files out of the index, by their path and by their content under any other name. Gives a test for
 * whether a commit's history since the base holds one, in which case that history must not be saved.
 */
export function keepOut(directory: string | undefined, base: string): (commit: string) => boolean {
  if (directory === undefined) return () => false;
  const inBase = listed(["ls-tree", "-r", "-z", "--format=%(objectname)%(path)", base]);
  const tracked = new Set(inBase.flatMap((entry) => [entry.slice(0, base.length), entry.slice(base.length)]));
  const paths = new Set<string>();
  const blobs = new Set<string>();
  for (const path of readdirSync(directory, { recursive: true, encoding: "utf8" })) {
    const stats = statSync(join(directory, path));
    if (!stats.isFile() || tracked.has(path)) continue;
    paths.add(path);
    const blob = stats.size > 0 && git(["hash-object", "--no-filters", "--", join(directory, path)]);
    if (blob && !tracked.has(blob)) blobs.add(blob);
  }
  const isCopy = (blob: string, path: string): boolean => blobs.has(blob) || paths.has(path);

  const staged = listed(["ls-files", "-z", "--stage"]).map((entry) => /^\d+ (\w+) \d\t(.*)$/s.exec(entry) ?? []);
  const unwanted = staged.filter(([, blob = "", path = ""]) => isCopy(blob, path)).map(([, , path]) => `${path}\0`);
  if (unwanted.length > 0) git(["update-index", "-z", "--force-remove", "--stdin"], unwanted.join(""));

  return (commit) =>
    git(["rev-list", "--objects", commit, `^${base}`])
      .split("\n")
      .some((line) => isCopy(line.slice(0, base.length), line.slice(base.length + 1)));
}

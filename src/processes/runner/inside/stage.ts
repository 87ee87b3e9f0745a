import { chmodSync, existsSync, lstatSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git, listed, spawnGit } from "./git.ts";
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

/**
 * The index's entries for files that are still just as checking them out makes them. Adding such a file can change it
 * all the same, as when it was committed with line ends that `.gitattributes` now rules out.
 */
function untouchedEntries(): string[] {
  const suspects = [...git(["diff-files", "-z", "--diff-filter=M"]).matchAll(/:(100\d+) \1 (\w+) [^\0]*\0([^\0]*)\0/g)];
  if (suspects.length === 0) return [];
  const fresh = `${mkdtempSync(join(tmpdir(), "as-checked-out-"))}/`;
  spawnGit(
    ["checkout-index", "-z", "--stdin", `--prefix=${fresh}`],
    suspects.map(([, , , path]) => `${path}\0`).join(""),
  );
  const isSame = (path = ""): boolean =>
    existsSync(fresh + path) &&
    lstatSync(path).size === lstatSync(fresh + path).size &&
    readFileSync(path).equals(readFileSync(fresh + path));
  const entries = suspects.flatMap(([, mode, oid, path]) => (isSame(path) ? `${mode} ${oid}\t${path}\0` : []));
  rmSync(fresh, { recursive: true });
  return entries;
}

/** Puts all of the work in the index, but for what is inside submodules. Gives those that hold some. */
export function stageEverything({ base, start }: { base: string; start: string }): string[] {
  openNestedRepositories(base);
  const before = gitlinks();
  const untouched = untouchedEntries();
  // Git only warns of a directory that it cannot read, and leaves out all that is in it.
  const { success, stderr } = spawnGit(["add", "--all", "--sparse"]);
  if (!success || stderr.includes("Permission denied")) throw new Error(`git add: ${stderr.toString().trim()}`);
  if (untouched.length > 0) git(["update-index", "-z", "--index-info"], untouched.join(""));
  return correctGitlinks(before, start);
}

/** Runs `action`, and if that fails, again with every file readable. Their modes are then put back. */
export function whileReadable<Value>(action: () => Value): Value {
  const locked: { path: string; mode: number }[] = [];
  const open = (path: string): void => {
    const stats = lstatSync(path);
    const needed = stats.isDirectory() ? 0o500 : stats.isFile() ? 0o400 : 0;
    if ((stats.mode & needed) !== needed) {
      locked.unshift({ path, mode: stats.mode });
      chmodSync(path, stats.mode | needed);
    }
    if (stats.isDirectory()) for (const name of readdirSync(path)) open(join(path, name));
  };
  try {
    return action();
  } catch {
    open(".");
    return action();
  } finally {
    for (const { path, mode } of locked) chmodSync(path, mode);
  }
}

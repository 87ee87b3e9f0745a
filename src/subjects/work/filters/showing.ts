// No filter program or key enters a sandbox. The daemon runs the user's filters, and keeps the results among the mirror's
// objects, where a workspace's git looks them up.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../../../ground/host/entries.ts";
import { removeTree, syncPath, writeDurably } from "../../../ground/host/files.ts";
import { git } from "../../../ground/host/git.ts";
import { FILTERED, givenIn } from "../../../ground/host/given.ts";
import { withMirror } from "../mirror/mirror.ts";
import { type Blob, Filters } from "./programs.ts";

/** A workspace has a filter of its own for LFS, which needs no key. */
export const LFS = "lfs";

const shownIn = (mirror: string, ...names: string[]): string => join(mirror, "objects", FILTERED, ...names);

/** A note, with its path, for each object that a filter has made. These outlast a lock, and are in backups. */
const notesIn = (mirror: string, ...names: string[]): string =>
  join(givenIn(join(mirror, "objects")), "stored", ...names);

/** Whether an object must not go through the filter again. */
export const isStored = (mirror: string, filter: string, oid: string): boolean =>
  existsSync(notesIn(mirror, filter, oid));

/** The stored form of a file that was shown as this object. A filter that salts would give another each time. */
export function storedAs(mirror: string, filter: string, oid: string): string | undefined {
  const file = shownIn(mirror, filter, `${oid}.stored`);
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

/**
 * A workspace's filters. `smudge` looks a file up, and notes in the workspace what it came from. `clean` undoes that,
 * and passes on what is new, for the daemon to clean as it takes the work in.
 */
function workspaceConfig(filter: string): string {
  const script = (steps: string): string =>
    JSON.stringify(
      [
        `set -e; common=$(git rev-parse --git-common-dir); noted="$common/filtered/${filter}"`,
        // With no template, Apple's mktemp prefers a directory that the sandbox closes.
        'given=$(mktemp "${TMPDIR:-/tmp}/filter.XXXXXX")',
        `trap 'rm -f "$given"' EXIT; cat >"$given"; oid=$(git hash-object --no-filters "$given")`,
        steps,
        'if [ -e "$found" ]; then cat "$found"; else cat "$given"; fi',
      ].join("; "),
    );
  const smudge = [
    `found="$(head -n 1 "$common/objects/info/alternates")/${FILTERED}/${filter}/$oid"; mkdir -p "$noted"`,
    '[ ! -e "$found" ] || cp "$given" "$noted/$(git hash-object --no-filters "$found")"',
  ].join("; ");
  return `[filter "${filter}"]\nsmudge = ${script(smudge)}\nclean = ${script('found="$noted/$oid"')}\n[diff "${filter}"]\ntextconv = cat\n`;
}

/** Lets workspaces have a stored file as the checkout would. It must have the mirror's turn. */
export async function showFile(filters: Filters, filter: string, blob: Blob): Promise<void> {
  const { mirror } = filters;
  if (filter === LFS || !filters.smudging.has(filter) || existsSync(shownIn(mirror, filter, blob.oid))) return;
  mkdirSync(notesIn(mirror, filter), { recursive: true });
  writeDurably(notesIn(mirror, filter, blob.oid), blob.path);
  const content = await filters.smudge(filter, blob);
  const shown = await git(mirror, ["hash-object", "--no-filters", "--stdin"], { stdin: content });
  mkdirSync(shownIn(mirror, filter), { recursive: true, mode: 0o700 });
  writeDurably(shownIn(mirror, filter, `${shown}.stored`), blob.oid);
  // Its name says that it is whole.
  const [partial, file] = [shownIn(mirror, filter, "partial"), shownIn(mirror, filter, blob.oid)];
  writeFileSync(partial, content);
  syncPath(partial);
  renameSync(partial, file);
}

/** A file for which the user has no key stays as it is stored, as it would in the checkout. */
const tryToShow: typeof showFile = (...args) => showFile(...args).catch(() => {});

/** Shows every filtered file of a commit of the user's, and of work saved so far. It must have the mirror's turn. */
export async function showCommit(filters: Filters, commit: string): Promise<void> {
  const { mirror } = filters;
  const wanted = [...filters.smudging].filter((filter) => filter !== LFS);
  if (wanted.length === 0) return removeTree(shownIn(mirror));
  mkdirSync(shownIn(mirror), { recursive: true });
  // Workspaces may be reading it.
  writeFileSync(shownIn(mirror, ".new"), wanted.map(workspaceConfig).join(""), { flush: true });
  renameSync(shownIn(mirror, ".new"), shownIn(mirror, ".config"));
  // What a filter showed goes once it is locked, and comes back after an unlock or a restore.
  for (const name of entriesOf(shownIn(mirror))) {
    if (name !== ".config" && !wanted.includes(name)) removeTree(shownIn(mirror, name));
  }
  for (const filter of wanted.filter((name) => !existsSync(shownIn(mirror, name)))) {
    for (const oid of entriesOf(notesIn(mirror, filter)))
      await tryToShow(filters, filter, { oid, path: readFileSync(notesIn(mirror, filter, oid), "utf8") });
  }
  const listing = await git(mirror, ["ls-tree", "-r", "-z", commit]);
  const files = new Map(
    [...listing.matchAll(/(?<=^|\0)100\d+ blob (\w+)\t([^\0]*)/g)].map(([, oid = "", path = ""]) => [path, oid]),
  );
  for (const [path, filter] of await filters.namedFor([...files.keys()], commit))
    await tryToShow(filters, filter, { path, oid: files.get(path) ?? "" });
}

/** Readies the filtered files of a commit that has come from the checkout. */
export async function pinFiltered(mirror: string, source: string, commit: string): Promise<void> {
  using filters = await Filters.of(mirror, source);
  if (filters.smudging.size > 0 || existsSync(shownIn(mirror)))
    await withMirror(mirror, () => showCommit(filters, commit));
}

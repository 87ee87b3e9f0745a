// A workspace can read every object that it borrows, and the mirror has the work of all tasks. So a candidate borrows
// from a store of its own, which is lent only what its own commits reach.
import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  utimesSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { entriesOf } from "../../../ground/host/entries.ts";
import { removeTree, writeDurably } from "../../../ground/host/files.ts";
import { git, tryGit } from "../../../ground/host/git.ts";
import { FILTERED, givenIn, givenTips, lfsPath } from "../../../ground/host/given.ts";
import { waitForLock } from "../../../ground/host/lock.ts";
import { withSubmodules } from "../../../ground/host/submodules.ts";
import { commitsOf, type RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Attempt } from "../attempt.ts";

const WEEK_MS = 7 * 86_400_000;

/** What tasks share of a repository is made anew each week, since each has its own copy of what has changed since. */
export const thisWeek = (): number => Math.floor(Date.now() / WEEK_MS);

export function shallowOf({ mirror }: RepoSpec): string {
  const file = join(mirror, "shallow");
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}

/** The objects that an attempt's sandboxes can read. */
export const objectsOf = ({ task }: Attempt, repo: RepoSpec): string =>
  repo.apart ? join(task.root, "objects") : join(repo.mirror, "objects");

const lines = (words: string[]): Buffer => Buffer.from(words.map((word) => `${word}\n`).join(""));

async function pack(mirror: string, directory: string, revisions: string[]): Promise<void> {
  const options = ["--quiet", "--revs", "--non-empty", "--missing=allow-any", "--delta-base-offset"];
  mkdirSync(directory, { recursive: true });
  await git(mirror, ["pack-objects", ...options, join(directory, "pack")], { stdin: lines(revisions) });
}

/** A link takes no room, and a node's cache may be on another disk. */
function share(from: string, to: string): void {
  if (!existsSync(from)) return;
  mkdirSync(dirname(to), { recursive: true });
  const partial = join(dirname(to), ".partial");
  removeTree(partial);
  try {
    linkSync(from, partial);
  } catch {
    copyFileSync(from, partial, constants.COPYFILE_FICLONE);
  }
  renameSync(partial, to);
  // Renaming one link to a file over another leaves both.
  removeTree(partial);
}

/**
 * Lends the user's own history, and gives the tips that it reaches from. It is packed once a week for all candidates,
 * and what has been committed since goes with each one's own work. Retention trims it as it does warm copies.
 */
async function lendHistory(attempt: Attempt, repo: RepoSpec): Promise<string[]> {
  const { mirror, base } = repo;
  // A shallow mirror may be deepened, and its tips then reach more.
  const key = Bun.SHA256.hash(`${thisWeek()} ${shallowOf(repo)}`, "hex").slice(0, 16);
  const root = join(attempt.task.warm, basename(mirror), `history-${key}`);
  const [packs, ready] = [join(root, "pack"), join(root, "ready")];
  mkdirSync(root, { recursive: true });
  const lock = await waitForLock(join(root, "lock"), attempt.signal);
  try {
    if (!existsSync(ready)) {
      const tips = [...(await withSubmodules(mirror, [base])), ...givenTips(mirror)];
      removeTree(packs);
      await pack(mirror, packs, tips);
      writeDurably(ready, tips.join("\n"));
    }
    utimesSync(ready, new Date(), new Date());
    for (const name of entriesOf(packs)) {
      const lent = join(objectsOf(attempt, repo), "pack", name);
      if (!existsSync(lent)) share(join(packs, name), lent);
    }
    const found = await git(mirror, ["cat-file", "--batch-check"], { stdin: readFileSync(ready) });
    return found.match(/^\w+(?= (commit|tag) )/gm) ?? [];
  } finally {
    lock.release();
  }
}

/** The checkout's settings, and the LFS content and filtered forms of the files in these commits. */
async function lendSurroundings(mirror: string, store: string, commits: string[]): Promise<void> {
  const objects = join(mirror, "objects");
  const lendFile = (path: (top: string) => string): void => share(path(objects), path(store));
  for (const name of ["refs", "config", "exclude", "attributes"]) lendFile((top) => join(givenIn(top), name));
  if (existsSync(join(givenIn(objects), "lfs"))) {
    const { stdout } = await tryGit(mirror, ["grep", "-hIE", "^oid sha256:[0-9a-f]{64}", ...commits]);
    for (const oid of new Set(stdout.match(/[0-9a-f]{64}/g))) lendFile((top) => lfsPath(givenIn(top), oid));
  }
  const filters = entriesOf(join(objects, FILTERED)).filter((name) => !name.startsWith("."));
  lendFile((top) => join(top, FILTERED, ".config"));
  if (filters.length === 0) return;
  const listings = await Promise.all(commits.map((commit) => git(mirror, ["ls-tree", "-r", commit])));
  const blobs = new Set(listings.join("\n").match(/(?<=^\d+ blob )\w+/gm));
  for (const filter of filters) {
    for (const oid of entriesOf(join(objects, FILTERED, filter)))
      if (blobs.has(oid)) lendFile((top) => join(top, FILTERED, filter, oid));
  }
}

/** Makes sure that a candidate's sandboxes can read its saved work, and this commit. */
export async function lend(attempt: Attempt, commit?: string): Promise<void> {
  const { repo } = attempt.spec;
  if (!repo?.apart) return;
  const store = objectsOf(attempt, repo);
  const own = await withSubmodules(repo.mirror, [...commitsOf(repo), ...(commit ? [commit] : [])]);
  const lent = (await lendHistory(attempt, repo)).map((tip) => `^${tip}`);
  await pack(repo.mirror, join(store, "pack"), [...own, ...givenTips(repo.mirror), ...lent]);
  await lendSurroundings(repo.mirror, store, own);
}

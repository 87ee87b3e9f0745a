import { askGit, git, tryGit } from "../../../ground/host/git.ts";
import { encrypts } from "../../../ground/host/given.ts";
import { PLAIN_DIFF } from "../../../ground/protocol/diff.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Delta } from "../mirror/applying.ts";
import type { Breach } from "../workshop.ts";
import { type Blob, Filters } from "./programs.ts";
import { isStored, LFS, showCommit, showFile, storedAs } from "./showing.ts";

/** Shorter files are alike by chance. */
const SHORTEST_SECRET = 16;

interface Change extends Blob {
  mode: string;
}

/** A commit that came from a sandbox, with what it changes in its first parent. */
interface Arrival {
  oid: string;
  parents: string[];
  changes: Change[];
}

const isFile = ({ mode }: Change): boolean => mode.startsWith("100");
const isAttributes = ({ path }: Blob): boolean => /(^|\/)\.gitattributes$/i.test(path);

/** Parents come before their children. */
async function arrivalsIn(mirror: string, revisions: string[]): Promise<Arrival[]> {
  const plain = ["--no-renames", "--no-abbrev", "--root", "--no-show-signature", "--diff-merges=first-parent"];
  const log = await git(mirror, [
    "log",
    "-z",
    "--raw",
    "--reverse",
    "--topo-order",
    "--format=%H %P",
    ...plain,
    ...revisions,
    "--",
  ]);
  const arrivals: Arrival[] = [];
  for (const [, mode = "", oid = "", path, commits = ""] of log.matchAll(
    /:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0|(\w[\w ]*)\0/g,
  )) {
    const [commit = "", ...parents] = commits.trim().split(" ");
    if (path === undefined) arrivals.push({ oid: commit, parents, changes: [] });
    else arrivals.at(-1)?.changes.push({ mode, oid, path });
  }
  return arrivals;
}

/**
 * By path, the filter that must clean it. The user's attributes come first, so the work cannot take a filter off a path.
 * It can extend one that the repository already uses, and can call up no other.
 */
async function filtersFor(filters: Filters, arrivals: Arrival[], root: string): Promise<Map<string, string>> {
  const paths = [...new Set(arrivals.flatMap(({ changes }) => changes.filter(isFile).map(({ path }) => path)))];
  const [chosen, inUse] = await Promise.all([filters.namedFor(paths), filters.mentionedIn([root])]);
  const editing = arrivals.filter(({ changes }) => changes.some(isAttributes)).map(({ oid }) => oid);
  for (const commit of [...(inUse.size > 0 ? [root] : []), ...editing]) {
    for (const [path, filter] of await filters.namedFor(paths, commit)) {
      if (inUse.has(filter)) chosen.getOrInsert(path, filter);
      else if (encrypts(filter) && !chosen.has(path))
        throw new ColibriError(
          "INVALID_REPO",
          `The work puts ${path} under the git filter ${filter}, which the repository does not use yet. Commit that rule yourself.`,
        );
    }
  }
  return chosen;
}

/** What is to be stored for a file. */
async function cleaned(filters: Filters, filter: string, blob: Blob): Promise<string> {
  const { mirror, source } = filters;
  if (isStored(mirror, filter, blob.oid)) return blob.oid;
  const known = storedAs(mirror, filter, blob.oid);
  const oid = known ?? (filters.cleaning.has(filter) ? await filters.clean(filter, blob) : blob.oid);
  if (oid === blob.oid && encrypts(filter) && (await sizeOf(mirror, oid)) > 0) {
    throw new ColibriError(
      "INVALID_REPO",
      `${blob.path} would be stored as plain text, since the git filter ${filter} is not set up for it in ${source}. Unlock that checkout, and retry the task.`,
    );
  }
  await showFile(filters, filter, { ...blob, oid });
  return oid;
}

const sizeOf = async (mirror: string, oid: string): Promise<number> =>
  Number(await git(mirror, ["cat-file", "-s", oid]));

/** Moving or copying a file out from under its filter would publish it. */
async function refuseCopy({ mirror, source, smudging }: Filters, { path, oid }: Blob): Promise<void> {
  const filter = [...smudging].filter(encrypts).find((name) => storedAs(mirror, name, oid));
  if (!filter || (await sizeOf(mirror, oid)) < SHORTEST_SECRET) return;
  if ((await askGit(source, ["cat-file", "-e", oid])) !== undefined) return;
  throw new ColibriError(
    "INVALID_REPO",
    `${path} is the plain text of a file that ${filter} encrypts. Have it removed, from the agent's commits too.`,
  );
}

/** The same commit with another tree and parents. A signature would no longer hold. */
async function remade(mirror: string, commit: string, tree: string, parents: string[]): Promise<string> {
  const { stdout } = await tryGit(mirror, ["cat-file", "commit", commit], { raw: true });
  const end = stdout.indexOf("\n\n");
  const kept = stdout.slice(0, end).match(/^(author|committer|encoding) .*$/gm) ?? [];
  const text = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`), ...kept].join("\n") + stdout.slice(end);
  return git(mirror, ["hash-object", "-t", "commit", "-w", "--stdin"], {
    stdin: Buffer.from(text, "latin1"),
  });
}

/**
 * Makes commits from a sandbox again, as they would have been made in the user's checkout: through its clean filters.
 * The same commit always gives the same result, and one that needs nothing stays as it is. Gives the new commit for
 * each that changed, and throws where a secret would be stored as plain text. It must have the mirror's turn.
 */
export async function cleanCommits(
  mirror: string,
  source: string,
  root: string,
  tips: string[],
): Promise<Map<string, string>> {
  const made = new Map<string, string>();
  const arrivals = await arrivalsIn(mirror, [...tips, "--not", root, "--glob=refs/bases", "--glob=refs/given"]);
  if (arrivals.length === 0) return made;
  using filters = await Filters.of(mirror, source);
  const chosen = await filtersFor(filters, arrivals, root);
  if ([...chosen.values()].some((filter) => filter !== LFS)) {
    // The checkout may have been unlocked meanwhile, and a merge brings files of the user's that are clean already.
    const own = new Set(arrivals.map(({ oid }) => oid));
    const merged = arrivals.flatMap(({ parents }) => parents.slice(1)).filter((parent) => !own.has(parent));
    for (const commit of new Set([root, ...merged])) await showCommit(filters, commit);
  }
  for (const { oid: commit, parents, changes } of arrivals) {
    const stored: Change[] = [];
    for (const change of changes) {
      const filter = isFile(change) && !isAttributes(change) && chosen.get(change.path);
      if (!filter) await refuseCopy(filters, change);
      stored.push(filter ? { ...change, oid: await cleaned(filters, filter, change) } : change);
    }
    if (Bun.deepEquals(stored, changes) && !parents.some((parent) => made.has(parent))) continue;
    const newParents = parents.map((parent) => made.get(parent) ?? parent);
    await filters.git(["read-tree", newParents[0] ?? "--empty"]);
    await filters.git(
      ["update-index", "-z", "--index-info"],
      stored.map(({ mode, oid, path }) => `${mode} ${oid}\t${path}\0`).join(""),
    );
    made.set(commit, await remade(mirror, commit, await filters.git(["write-tree"]), newParents));
  }
  return made;
}

/**
 * Throws if these commits add plain text where the rules now ask for encryption, as when a rule is newer than the work,
 * or a merge has followed a renamed directory. It must have the mirror's turn.
 */
export async function requireEncrypted(mirror: string, source: string, { from, to }: Delta): Promise<void> {
  using filters = await Filters.of(mirror, source);
  const arrivals = await arrivalsIn(mirror, [`${from}..${to}`]);
  const chosen = await filtersFor(filters, arrivals, from);
  for (const { oid: commit, changes } of arrivals) {
    for (const change of changes.filter((one) => isFile(one) && !isAttributes(one))) {
      const filter = chosen.get(change.path);
      if (!filter || !encrypts(filter) || (await cleaned(filters, filter, change)) === change.oid) continue;
      const id = /^Colibri-Task: (\w+)/m.exec(await git(mirror, ["cat-file", "commit", commit]))?.[1];
      throw new ColibriError(
        "INVALID_REPO",
        `Task ${id} saved ${change.path} as plain text, and ${filter} must now encrypt it. Submit it anew, after: colibri reject ${id}`,
      );
    }
  }
}

/** Once it lands, a change to which filters apply decides what runs in the user's checkout, and what is encrypted there. */
export async function filterBreaches(mirror: string, { from, to }: Delta): Promise<Breach[]> {
  const search = ["--name-only", "--no-renames", "--text", "-z", "-G(^|[[:space:]!-])filter([[:space:]]|$|=)"];
  const paths = await git(mirror, [...PLAIN_DIFF, ...search, from, to, "--", ":(glob,icase)**/.gitattributes"]);
  return paths
    .split("\0")
    .filter(Boolean)
    .map((path) => ({
      path,
      decision: "require_grant",
      reason: `It changes which of git's filters apply, in ${path}.`,
    }));
}

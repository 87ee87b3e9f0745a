import { git } from "../../../ground/host/git.ts";
import { WITHHELD } from "../../../ground/host/secret-values.ts";
import { PLAIN_DIFF } from "../../../ground/protocol/diff.ts";
import type { Changes } from "../../../ground/protocol/task.ts";
import type { ChangedPath } from "../workshop.ts";
import type { Delta } from "./applying.ts";
import { CONFLICT_START } from "./replaying.ts";

const MOST_PATHS = 200;

export async function measureChanges(mirror: string, base: string, head: string): Promise<Changes> {
  const output = await git(mirror, [...PLAIN_DIFF, "--numstat", "--find-renames", "-z", base, head]);
  const files = [...output.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]*\0)?([^\0]*)\0/g)];
  const total = (column: number): number => files.reduce((sum, file) => sum + (Number(file[column]) || 0), 0);
  const paths = files.map(([, , , path = ""]) => path);
  return {
    files: files.length,
    insertions: total(1),
    deletions: total(2),
    paths: paths.slice(0, MOST_PATHS),
  };
}

/** Every path that differs, and whether it has gone. */
export async function changedPaths(mirror: string, { from, to }: Delta): Promise<ChangedPath[]> {
  const output = await git(mirror, [...PLAIN_DIFF, "--name-status", "--no-renames", "-z", from, to]);
  return [...output.matchAll(/(\w)\0([^\0]*)\0/g)].map(([, status, path = ""]) => ({ path, deleted: status === "D" }));
}

/** Whether a change, when it was `applied` elsewhere, altered as many files as it has: none of it was there before. */
export const wasAllNew = async (mirror: string, change: Delta, applied: Delta): Promise<boolean> =>
  (await changedPaths(mirror, applied)).length >= (await changedPaths(mirror, change)).length;

/** Colibri's merges name each side by a whole commit id, which a sample in a test or a manual does not. */
export const OWN_CONFLICT_START = "^<<<<<<< [0-9a-f]{40}";

/** The files to which a change adds conflict markers: by default, whoever's merge left them. */
export async function addedMarkers(mirror: string, { from, to }: Delta, start = CONFLICT_START): Promise<string[]> {
  const touched = await git(mirror, [...PLAIN_DIFF, "--name-only", "-z", `-G${start}`, from, to]);
  const marked: string[] = [];
  for (const path of touched.split("\0").filter(Boolean)) {
    const patch = await git(mirror, ["--literal-pathspecs", ...PLAIN_DIFF, "--unified=0", from, to, "--", path]);
    if (/^\+<{7}(\s|$)/m.test(patch) && /^\+>{7}(\s|$)/m.test(patch)) marked.push(path);
  }
  return marked;
}

/** Where a change has the marks that saving puts in the place of copied secrets, each as `NAME in PATH`. */
export async function withheldSecrets(mirror: string, delta: Delta): Promise<string[]> {
  const { from, to } = delta;
  const namesIn = (text: string): string[] => text.match(new RegExp(`(?<=${WITHHELD})\\w+`, "g")) ?? [];
  const marked = await git(mirror, [
    ...PLAIN_DIFF,
    "--text",
    "--no-renames",
    "--name-only",
    "-z",
    `-G${WITHHELD}`,
    from,
    to,
  ]);
  const holders = new Set(marked.split("\0"));
  const found = new Set<string>();
  for (const { path, deleted } of await changedPaths(mirror, delta)) {
    if (deleted) continue;
    const diff = ["--literal-pathspecs", ...PLAIN_DIFF, "--text", "--unified=0", from, to, "--", path];
    const added = holders.has(path) ? (await git(mirror, diff)).split("\n").filter((line) => line[0] === "+") : [];
    for (const name of [path, ...added].flatMap(namesIn)) found.add(`${name} in ${path}`);
  }
  return [...found];
}

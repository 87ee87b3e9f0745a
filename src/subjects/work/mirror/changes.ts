import { git } from "../../../ground/host/git.ts";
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

/** The files to which a change adds conflict markers, whoever's merge left them. */
export async function addedMarkers(mirror: string, { from, to }: Delta): Promise<string[]> {
  const touched = await git(mirror, [...PLAIN_DIFF, "--name-only", "-z", `-G${CONFLICT_START}`, from, to]);
  const marked: string[] = [];
  for (const path of touched.split("\0").filter(Boolean)) {
    const patch = await git(mirror, ["--literal-pathspecs", ...PLAIN_DIFF, "--unified=0", from, to, "--", path]);
    if (/^\+<{7}(\s|$)/m.test(patch) && /^\+>{7}(\s|$)/m.test(patch)) marked.push(path);
  }
  return marked;
}

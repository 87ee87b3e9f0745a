import { renameSync, type Stats, statSync } from "node:fs";
import { basename, join } from "node:path";
import { entriesOf } from "../../ground/host/entries.ts";
import { removeTree } from "../../ground/host/files.ts";
import { dropOtherPrograms } from "../../ground/host/kept-program.ts";

const within = (directory: string): string[] => entriesOf(directory).map((name) => join(directory, name));
const statOf = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

/**
 * Removes from a node's directory what has not been used for `keepMs`: work that the gateway did not take, the copies
 * of repositories, and the results of setup.
 */
export function sweep(directory: string, keepMs: number, isLive: (attempt: string) => boolean): void {
  let before = Date.now() - keepMs;
  const isIdle = (path: string): boolean =>
    ((statOf(join(path, "ready")) ?? statOf(path))?.mtimeMs ?? Infinity) < before;
  const attempts = join(directory, "attempts");
  for (const state of within(attempts)) if (isIdle(state) && !isLive(basename(state))) removeTree(state);
  if (!entriesOf(attempts).some(isLive)) dropOtherPrograms(directory);

  // A workspace borrows from its mirror, so whatever was used since the oldest of them began stays.
  before = Math.min(before, ...within(attempts).map((state) => statOf(state)?.birthtimeMs ?? Infinity));
  const trash = join(directory, "trash");
  removeTree(trash);
  for (const cache of [...within(join(directory, "mirrors")), ...within(join(directory, "warm")).flatMap(within)]) {
    if (!isIdle(cache)) continue;
    // No runner may find half of one.
    renameSync(cache, trash);
    removeTree(trash);
  }
}

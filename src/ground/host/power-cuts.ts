// After a power cut, a file that was written in the last half minute and not synced is commonly there, and empty.
import { closeSync, constants, lstatSync, openSync, promises, readdirSync, readSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { isLockedHere } from "./lock.ts";
import { run } from "./run.ts";

/** Each sync may wait for the disk, so for more files it is quicker to flush their whole file system. */
const MOST_SYNCED_SINGLY = 64;
const BLOCK_BYTES = 4096;
/** An agent may have put a link or a pipe in a file's place. */
const PLAIN_READING = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Whether a file was last written before the machine started, and so by no process that is still alive. */
export function predatesBoot(path: string): boolean {
  return (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < Date.now() - uptime() * 1000;
}

/** Whether a regular file has no bytes, or only NULs: its length may have reached the disk ahead of its content. */
export function isEmptyFile(path: string): boolean {
  try {
    if (!lstatSync(path).isFile()) return false;
    const file = openSync(path, PLAIN_READING);
    try {
      const block = Buffer.alloc(BLOCK_BYTES);
      for (let length = readSync(file, block); length > 0; length = readSync(file, block))
        if (block.subarray(0, length).some(Boolean)) return false;
      return true;
    } finally {
      closeSync(file);
    }
  } catch {
    return false;
  }
}

/** A directory and the directories and regular files beneath it, as far as they can be listed. No link is followed. */
export function* treeAt(directory: string): Generator<string> {
  yield directory;
  try {
    for (const entry of readdirSync(directory, { withFileTypes: true })) {
      if (entry.isDirectory()) yield* treeAt(join(directory, entry.name));
      else if (entry.isFile()) yield join(directory, entry.name);
    }
  } catch {
    // It has gone, or its owner has closed it.
  }
}

async function syncOne(path: string): Promise<void> {
  try {
    if (isLockedHere(path)) return;
    await using file = await promises.open(path, PLAIN_READING);
    await file.sync();
  } catch (error) {
    // Links, files that have gone and the directories of some file systems cannot be synced.
    if (["EIO", "ENOSPC"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

/** Makes files and directories outlast a power cut. They lie on the file system of `root`. */
export async function syncAll(root: string, paths: Iterable<string>): Promise<void> {
  const rest = Iterator.from(paths);
  const next = (): string[] => Array.from({ length: MOST_SYNCED_SINGLY }, () => rest.next().value ?? []).flat();
  for (let some = next(); some.length > 0; some = next()) {
    const areMany = some.length === MOST_SYNCED_SINGLY && process.platform === "linux";
    if (areMany && (await run(["sync", "-f", root])).exitCode === 0) return;
    await Promise.all(some.map(syncOne));
  }
}

export const syncTree = (directory: string): Promise<void> => syncAll(directory, treeAt(directory));

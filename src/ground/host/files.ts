import { closeSync, fsyncSync, openSync, promises, rmSync, statfsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Whether `path` is `directory` or lies beneath it. Both must be absolute and normalised. */
export function isWithin(path: string, directory: string): boolean {
  if (!path.startsWith(directory)) return false;
  return path.length === directory.length || path[directory.length] === "/" || directory.endsWith("/");
}

export function syncPath(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Writes a file that will still be there after a power cut. */
export function writeDurably(path: string, text: string): void {
  writeFileSync(path, text);
  syncPath(path);
  syncPath(dirname(path));
}

/** Removes a tree that a sandbox wrote, where directories may have been made read-only. Links are not followed. */
export function removeTree(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    Bun.spawnSync(["chmod", "-R", "u+rwX", path]);
    rmSync(path, { recursive: true, force: true });
  }
}

/** The same, without holding the process up unless it must. */
export const removeTreeInBackground = (path: string): Promise<void> =>
  promises.rm(path, { recursive: true, force: true }).catch(() => removeTree(path));

export function freeDiskBytes(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

/** With less free than this, a write that failed is put down to the disk. */
export const FULL_DISK_BYTES: number = 4 * 1024 * 1024;

export const isDiskFull = (path: string): boolean => freeDiskBytes(path) < FULL_DISK_BYTES;

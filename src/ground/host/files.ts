import { closeSync, fsyncSync, openSync, rmSync, statfsSync, writeFileSync } from "node:fs";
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

export function freeDiskBytes(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

/** Below this a write may have failed, since a file system keeps some blocks back and others free a few at a time. */
export const FULL_DISK_BYTES: number = 4 * 1024 * 1024;

/** Whether a failure is down to a full disk: it says so, or the disk that holds `path` is full now. */
export function lackedRoom(error: unknown, path: string): boolean {
  return (
    /ENOSPC|EDQUOT|no space left on device|quota exceeded/i.test(String(error)) || freeDiskBytes(path) < FULL_DISK_BYTES
  );
}

import { Database, SQLiteError } from "bun:sqlite";
import { statSync } from "node:fs";
import { basename } from "node:path";
import { backoffMs } from "./backoff.ts";

const FIRST_RETRY_MS = 50;
const LATEST_RETRY_MS = 1000;

export interface Lock {
  release(): void;
}

/** A collected database would close, and drop its lock with it. */
const held = new Set<Database>();

/**
 * Takes a lock that the kernel releases when this process ends, however it ends. SQLite is used for its portable
 * `fcntl` locking alone; nothing is written. Gives undefined when another process holds it for all of `waitMs`.
 */
export function tryLock(file: string, waitMs = 0): Lock | undefined {
  const database = new Database(file);
  try {
    database.run(`PRAGMA busy_timeout = ${waitMs}`);
    database.run("PRAGMA journal_mode = OFF");
    database.run("BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if (error instanceof SQLiteError && error.code === "SQLITE_BUSY") return undefined;
    throw error;
  }
  held.add(database);
  return {
    release() {
      held.delete(database);
      database.close();
    },
  };
}

/** Such a file must not be opened: the kernel drops a process's lock when it closes any descriptor of that file. */
export function isLockedHere(file: string): boolean {
  const identityOf = (path: string): string | undefined => {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.dev} ${stats.ino}`;
  };
  return [...held].some(
    ({ filename }) => basename(filename) === basename(file) && identityOf(filename) === identityOf(file),
  );
}

export async function waitForLock(file: string, signal: AbortSignal): Promise<Lock> {
  for (let tries = 0; ; tries++) {
    const lock = tryLock(file);
    if (lock) return lock;
    await Bun.sleep(backoffMs(tries, FIRST_RETRY_MS, LATEST_RETRY_MS));
    signal.throwIfAborted();
  }
}

export function isLocked(file: string): boolean {
  const lock = tryLock(file);
  lock?.release();
  return lock === undefined;
}

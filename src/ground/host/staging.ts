import { lstatSync, mkdtempSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ColibriError } from "../protocol/errors.ts";
import { entriesOf } from "./entries.ts";
import { removeTree } from "./files.ts";
import { tryLock } from "./lock.ts";

const PREFIX = "staging-";
const PARTIAL = ".partial";
const TURN_WAIT_MS = 10 * 60_000;

const lockOf = (state: string): string => join(state, "staging.lock");

/** Only the holder of the lock may call it. A link names a half-written archive. */
function clear(state: string): void {
  for (const name of entriesOf(state).filter((entry) => entry.startsWith(PREFIX))) {
    const path = join(state, name);
    const target = lstatSync(path).isSymbolicLink() ? readlinkSync(path) : "";
    if (target.endsWith(PARTIAL)) rmSync(target, { force: true });
    removeTree(path);
  }
}

/** Removes what a backup or a restore left when it was killed, unless one is at work. */
export function clearStaging(state: string): void {
  const lock = entriesOf(state).some((entry) => entry.startsWith(PREFIX)) && tryLock(lockOf(state));
  if (!lock) return;
  try {
    clear(state);
  } finally {
    lock.release();
  }
}

export interface Stage extends Disposable {
  directory: string;
  /** Gives a name to write `file` under until it is whole. */
  partial(file: string): string;
}

/** A directory for one backup or restore at a time. It goes when that ends, or after a kill with the next sweep. */
export function openStage(state: string): Stage {
  const lock = tryLock(lockOf(state), TURN_WAIT_MS);
  if (!lock) throw new ColibriError("CONFLICT", `Another backup or restore is at work in ${state}.`);
  clear(state);
  const directory = mkdtempSync(join(state, PREFIX));
  return {
    directory,
    partial(file) {
      const name = `${file}.${process.pid}${PARTIAL}`;
      symlinkSync(name, directory + PARTIAL);
      return name;
    },
    [Symbol.dispose]() {
      clear(state);
      lock.release();
    },
  };
}

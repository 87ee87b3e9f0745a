import { accessSync, constants, copyFileSync, existsSync, linkSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesOf } from "./entries.ts";
import { freeDiskBytes, removeTree, syncPath } from "./files.ts";
import { SELF } from "./self.ts";

let kept: string | undefined;

/** This program, at a path that an upgrade neither replaces nor removes, once `keepProgram` has made one. */
export const keptProgram = (): string => kept ?? SELF;

function place(file: string, size: number): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    linkSync(SELF, file);
  } catch (error) {
    if (freeDiskBytes(dirname(file)) < 4 * size) throw error;
    copyFileSync(SELF, `${file}.new`, constants.COPYFILE_FICLONE);
    syncPath(`${file}.new`);
    renameSync(`${file}.new`, file);
  }
}

/**
 * Keeps this version of the program under `directory`. Runners start from there, and so do the steps in their sandboxes,
 * so an attempt has one version from start to end.
 */
export function keepProgram(directory: string): void {
  try {
    const { ino, size, mtimeMs } = statSync(SELF);
    const file = join(directory, "programs", Bun.hash(`${ino} ${size} ${mtimeMs}`).toString(36), "colibri");
    if (!existsSync(file)) place(file, size);
    accessSync(file, constants.X_OK);
    kept = file;
  } catch {
    // A disk that is nearly full, or that runs no programs, must not keep the daemon from starting.
  }
}

/** Call it only when no runner of an earlier daemon or node is left. */
export function dropOtherPrograms(directory: string): void {
  const programs = join(directory, "programs");
  for (const name of entriesOf(programs)) {
    if (join(programs, name) !== dirname(keptProgram())) removeTree(join(programs, name));
  }
}

import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { removeTree } from "../../src/ground/host/files.ts";

const cleanups = [];

/** Runs after the current test, last in first out. */
export function onCleanup(action) {
  cleanups.push(action);
}

export async function runCleanups() {
  for (const action of cleanups.splice(0).reverse()) await action();
}

/** A directory that is removed after the test, holding `files` (path to text). */
export function scratch(files = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "colibri-")));
  onCleanup(() => removeTree(directory));
  writeFiles(directory, files);
  return directory;
}

/** A file that starts with `#!` is made executable. */
export function writeFiles(directory, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text, { mode: String(text).startsWith("#!") ? 0o755 : 0o644 });
  }
}

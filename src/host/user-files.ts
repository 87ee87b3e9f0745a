import { chmodSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Where a file, which may not exist yet, is once links are followed. */
export const targetOf = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(targetOf(dirname(path)), basename(path));

export interface Replacement {
  commit(): void;
  discard(): void;
}

/**
 * Writes a new text for one of the user's files beside it, to take its place in one step. A link into someone's
 * dotfiles stays a link, and a file that may hold keys keeps its mode.
 */
export function writeAside(path: string, text: string): Replacement {
  const target = targetOf(path);
  const fresh = `${target}.${process.pid}`;
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(fresh, text, { mode: 0o600, flag: "wx", flush: true });
  try {
    if (existsSync(target)) chmodSync(fresh, statSync(target).mode);
  } catch (error) {
    rmSync(fresh);
    throw error;
  }
  return { commit: () => renameSync(fresh, target), discard: () => rmSync(fresh) };
}

import { lstatSync, readFileSync } from "node:fs";

const MOST_BYTES = 1024 * 1024;

/** Gives no text for what is missing, too large, in git's own directory, or not an ordinary file. */
export function readFile({ path }: { path: string }): { text?: string } {
  try {
    const stats = lstatSync(path);
    const isPlain = stats.isFile() && stats.size <= MOST_BYTES && !/(^|\/)\.git(\/|$)/i.test(path);
    return isPlain ? { text: readFileSync(path, "latin1") } : {};
  } catch {
    return {};
  }
}

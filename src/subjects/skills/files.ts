import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../../ground/host/files.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { formatSize } from "../../ground/protocol/wording.ts";

const LARGEST_BYTES = 512 * 1024;
const MOST_FILES = 200;

/** Hidden files such as `.env` are not part of a skill. */
export const isListed = (name: string): boolean => !name.startsWith(".") && name !== "node_modules";

/** The files that a skill comes with, nearest first. Links are left out, since they could lead anywhere. */
export function filesOf(directory: string): string[] {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of readdirSync(join(directory, folder), { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (!isListed(entry.name) || path === "SKILL.md") continue;
      if (entry.isDirectory() && folders.length < MOST_FILES) folders.push(path);
      if (entry.isFile() && files.length < MOST_FILES) files.push(path);
    }
  }
  return files.sort();
}

/** Reads a text file. With `within`, it must lie there once its links are followed. */
export function readText(path: string, within?: string): string {
  const refuse = (why: string): never => {
    throw new ColibriError("INVALID_PARAMS", why);
  };
  if (within && !isWithin(realpathSync(path), realpathSync(within))) refuse(`It is a link out of ${within}.`);
  const stats = statSync(path);
  if (!stats.isFile()) refuse("It is not a file.");
  if (stats.size > LARGEST_BYTES) refuse(`It is larger than ${formatSize(LARGEST_BYTES)}.`);
  const bytes = readFileSync(path);
  return isUtf8(bytes) && !bytes.includes(0) ? new TextDecoder().decode(bytes) : refuse("It is not UTF-8 text.");
}

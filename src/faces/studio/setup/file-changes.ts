import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";
import { JsoncText } from "./jsonc.ts";

/** What is to become of one of the user's own files. */
export interface FileChange {
  path: string;
  /** The whole new text, unless the file stays as it is. */
  text?: string;
}

export const cannotEdit = (path: string, cause: unknown): ColibriError =>
  new ColibriError("INVALID_CONFIG", `${path} cannot be edited: ${messageOf(cause)}. No file was changed.`);

/** Where a file, which may not exist yet, is once links are followed. */
export const targetOf = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(targetOf(dirname(path)), basename(path));

/** Works out an edit of a JSON settings file, which is `empty` if it does not exist. Nothing is written. */
export function editJson(path: string, empty: "{}" | "[]", edit: (file: JsoncText) => void): FileChange {
  try {
    const bytes = lstatSync(path, { throwIfNoEntry: false }) && readFileSync(path);
    const file = new JsoncText(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes), empty);
    const before = file.text;
    edit(file);
    // Reading the root parses the result once more.
    return { path, text: file.root && file.text !== before ? file.text : undefined };
  } catch (error) {
    throw cannotEdit(path, error);
  }
}

/**
 * Writes every file aside before any is replaced. A link into someone's dotfiles stays a link, and a file that may
 * hold keys keeps its mode.
 */
export function applyChanges(changes: FileChange[]): void {
  const written = new Map<string, string>();
  for (const { path, text } of changes) {
    if (text === undefined) continue;
    try {
      const target = targetOf(path);
      const aside = `${target}.${process.pid}`;
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(aside, text, { mode: 0o600, flag: "wx", flush: true });
      written.set(aside, target);
      if (existsSync(target)) chmodSync(aside, statSync(target).mode);
    } catch (error) {
      for (const aside of written.keys()) rmSync(aside);
      throw cannotEdit(path, error);
    }
  }
  for (const [aside, target] of written) renameSync(aside, target);
}

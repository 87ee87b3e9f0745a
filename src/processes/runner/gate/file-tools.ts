import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const LARGEST_FILE_BYTES = 16 * 1024 * 1024;

type Fields = Record<string, unknown>;

function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > LARGEST_FILE_BYTES)
    throw new Error(`${path} is not an ordinary file of up to 16 MB.`);
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
}

function edited(text: string, edit: Fields): string {
  const before = edit.oldText ?? edit.old_string;
  const after = edit.newText ?? edit.new_string;
  if (typeof before !== "string" || before === "" || typeof after !== "string")
    throw new Error("An edit needs its old and new text.");
  // Models write line ends as LF whatever the file has.
  const asSaved = (part: string): string => (text.includes("\r\n") ? part.replace(/\r?\n/g, "\r\n") : part);
  const parts = text.split(asSaved(before));
  if (parts.length === 1 || (parts.length > 2 && edit.replace_all !== true)) {
    throw new Error(`The old text must occur once, and occurs ${parts.length - 1} times. Nothing was changed.`);
  }
  return parts.join(asSaved(after));
}

/** Does what a harness's read, write or edit tool would, on one approved path. None of the agent's code runs. */
export function useFileTool(tool: string, input: Fields, path: string): string {
  if (tool === "read") {
    const start = Math.max(0, Number(input.offset ?? 1) - 1);
    const lines = readText(path).split("\n");
    return lines.slice(start, start + Number(input.limit ?? lines.length)).join("\n");
  }
  const edits = Array.isArray(input.edits) ? input.edits : [input];
  const text = tool === "write" ? input.content : edits.reduce(edited, readText(path));
  if (typeof text !== "string") throw new Error("A write needs its content.");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return `Wrote ${path}.`;
}

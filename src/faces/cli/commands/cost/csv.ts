import { plain } from "../../../../ground/protocol/plain-text.ts";

type Cell = string | number | null | undefined;

/** A spreadsheet evaluates text that starts like a formula, even in quotes, and reads an id such as 12e45678 as a number. */
const NOT_TAKEN_AS_TEXT = /^\s*([=+\-@＝＋－＠]|[\d.]+(e\d+)?$)/i;

function encode(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = plain(cell);
  return `"${NOT_TAKEN_AS_TEXT.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

export const toCsv = (rows: Cell[][]): string => rows.map((row) => row.map(encode).join(",")).join("\n");

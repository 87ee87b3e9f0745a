import Papa from "papaparse";
import { fieldNamed } from "./fields.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** A spreadsheet may have a caption and notes above its header. */
const HEADER_WITHIN_ROWS = 20;

export interface Header {
  delimiter: string;
  row: number;
  columns: string[];
}

/** Asana and Notion call the title `Name`. `Summary` is the title in Jira, and a description beside any other. */
function titled(cells: string[]): string[] | undefined {
  const has = (field: string): boolean => cells.some((cell) => fieldNamed(cell) === field);
  const summary = cells.findIndex((cell) => /^summary$/i.test(cell));
  const title = cells.findIndex((cell, index) => index !== summary && fieldNamed(cell) === "title");
  const isNameAnId = summary >= 0 && has("dependsOn");
  const name = title < 0 && !isNameAnId ? cells.findIndex((cell) => /^name$/i.test(cell)) : -1;
  if (title < 0 && name < 0) return summary < 0 ? undefined : cells;
  const columns = name < 0 ? cells : cells.with(name, "title");
  return summary < 0 ? columns : columns.with(summary, has("description") ? "Summary of the task" : "description");
}

const known = ({ columns }: Header): number => columns.filter(fieldNamed).length;
const width = (cells: string[]): number => cells.filter(Boolean).length;

/** A row of data can look like a header, as when its type is `Task`. Unlike a header, it has a row as wide above it. */
function headersUnder(delimiter: string, text: string): Header[] {
  const { data } = Papa.parse<string[]>(text, { delimiter, preview: HEADER_WITHIN_ROWS });
  const rows = data.map((cells) => cells.map((cell) => cell.trim()));
  return rows.flatMap((cells, row) => {
    const columns = titled(cells);
    if (!columns) return [];
    const header = { delimiter, row, columns };
    const above = rows.slice(0, row).filter((other) => width(other) >= width(cells));
    return above.length === 0 || (known(header) > 1 && !above.some(titled)) ? [header] : [];
  });
}

/** Of the rows that name a title column, under any delimiter, the one that names the most settings. */
export function findHeader(text: string): Header | undefined {
  const headers = DELIMITERS.flatMap((delimiter) => headersUnder(delimiter, text));
  return headers.toSorted((a, b) => known(b) - known(a) || a.row - b.row || b.columns.length - a.columns.length)[0];
}

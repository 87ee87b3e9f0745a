import Papa from "papaparse";
import { fieldNamed, nearestKey } from "./fields.ts";
import { type Entry, passedOver, quoted, type WrittenPlan } from "./written.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** A spreadsheet may have a caption and notes above its header. */
const HEADER_WITHIN_ROWS = 20;
const STATUS_COLUMN = /^(status|state|done|completed?)\??$/i;
const OVER = /^(done|closed|completed?|resolved|cancell?ed|won'?t (do|fix)|x|y|yes|true|1|✓|✔)$/i;

interface Header {
  delimiter: string;
  row: number;
  columns: string[];
}

/** Trello, Asana and Notion call the title `Name`. */
function titled(cells: string[]): string[] | undefined {
  const fields = cells.map(fieldNamed);
  if (fields.includes("title")) return cells;
  const name = cells.findIndex((cell) => /^name$/i.test(cell));
  return name < 0 ? undefined : cells.with(name, "title");
}

/** Of the rows that name a title column, under any delimiter, the one that names the most settings. */
export function findHeader(text: string): Header | undefined {
  const known = ({ columns }: Header): number => columns.filter(fieldNamed).length;
  const headers = DELIMITERS.flatMap((delimiter) =>
    Papa.parse<string[]>(text, { delimiter, preview: HEADER_WITHIN_ROWS }).data.flatMap((cells, row) => {
      const columns = titled(cells.map((cell) => cell.trim()));
      return columns ? [{ delimiter, row, columns }] : [];
    }),
  );
  return headers.toSorted((a, b) => known(b) - known(a) || a.row - b.row)[0];
}

/** Reads CSV and its kin. Columns that are no setting are named and passed over, unless one looks like a misspelt setting. */
export function readTable(text: string): WrittenPlan {
  const header = findHeader(text);
  if (!header)
    throw new Error("no column is named title. The first row should name the columns, as in: title,description");
  const { columns, delimiter } = header;
  const { data, errors } = Papa.parse<string[]>(text, { delimiter });
  for (const { row = 0 } of errors)
    throw new Error(`row ${row + 1}: a quote is out of place. Inside a quoted cell, write a quote twice`);

  const status = columns.findIndex((column) => STATUS_COLUMN.test(column));
  const foreign = columns.filter((column, index) => column && index !== status && !fieldNamed(column));
  for (const column of foreign) {
    const meant = nearestKey(column);
    if (meant) throw new Error(`the column ${quoted(column)} is unknown. Did you mean ${meant}?`);
  }
  const twice = columns.find((column, index) => fieldNamed(column) && columns.indexOf(column) < index);
  if (twice) throw new Error(`two columns are named ${quoted(twice)}`);

  const title = columns.findIndex((column) => fieldNamed(column) === "title");
  const tasks: Entry[] = [];
  const over: string[] = [];
  for (const [row, untrimmed] of data.entries()) {
    const cells = untrimmed.map((cell) => cell.trim());
    const isRepeatedHeader = cells.join() === data[header.row]?.map((cell) => cell.trim()).join();
    if (row <= header.row || isRepeatedHeader || cells.every((cell) => /^(:?-{3,}:?)?$/.test(cell))) continue;
    const place = `row ${row + 1}`;
    if (cells.slice(columns.length).some(Boolean))
      throw new Error(
        `${place}: it has more cells than the header. Put text that holds a ${quoted(delimiter)} in quotes`,
      );
    const settings = columns.flatMap((column, index) => (fieldNamed(column) ? [[column, cells[index]]] : []));
    if (OVER.test(cells[status] ?? "")) over.push(cells[title] ?? "");
    else tasks.push({ place, fields: Object.fromEntries(settings) });
  }
  return { tasks, leftOut: [...passedOver(over, "done"), ...passedOver(foreign, "columns that Colibri does not use")] };
}

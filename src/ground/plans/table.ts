import Papa from "papaparse";
import { fieldNamed, nearestKey } from "./fields.ts";
import { findHeader } from "./header.ts";
import { splitList } from "./values.ts";
import { type Entry, passedOver, quoted, type WrittenPlan } from "./written.ts";

const STATUS_COLUMN =
  /^(status( category)?|state|resolution|(done|completed?|closed|cancell?ed|archived)( at| on)?|[✓✔])\??$/i;
const OVER =
  /^\P{L}*(done|closed|completed?|resolved|fixed|cancell?ed|archived|duplicate|won['’]?t (do|fix))\P{L}*$|^(x|y|yes|true|1|[✓✔✅☑]\ufe0f?)$/iu;
/** Asana and Linear say that a task is over by giving the day. */
const DATE = /^\d+[-/.]\w+[-/.]\d+|^\w+ \d+, \d{4}/;
/** Trackers' own columns that are one letter from a setting. */
const NO_SLIP = /^(review(s|ed|ers)?|required)$/i;
/** It stands for a Markdown table's `\|` while the row is split. No task's text may hold it. */
const ESCAPED_BAR = "\0";

interface Row {
  place: string;
  cells: string[];
}

function rowsOf(text: string): { columns: string[]; rows: Row[] } {
  const header = findHeader(text);
  if (!header)
    throw new Error("no column is named title. The first row should name the columns, as in: title,description");
  const { columns, delimiter } = header;
  const { data, errors } = Papa.parse<string[]>(delimiter === "|" ? text.replaceAll("\\|", ESCAPED_BAR) : text, {
    delimiter,
    transform: (cell) => cell.trim().replaceAll(ESCAPED_BAR, "|"),
  });
  for (const { row = 0 } of errors)
    throw new Error(`row ${row + 1}: a quote is out of place. Inside a quoted cell, write a quote twice`);
  const rows = data.flatMap((cells, row) => {
    const isRepeatedHeader = cells.join() === data[header.row]?.join();
    if (row <= header.row || isRepeatedHeader || cells.every((cell) => /^(:?-{3,}:?)?$/.test(cell))) return [];
    const place = `row ${row + 1}`;
    if (cells.slice(columns.length).some(Boolean))
      throw new Error(
        `${place}: it has more cells than the header. Put text that holds a ${quoted(delimiter)} in quotes`,
      );
    return [{ place, cells }];
  });
  return { columns, rows };
}

/** GitHub's `Repository` is the `owner/name` of the row's link, and no checkout on this machine. */
const namesLinks = (rows: Row[], column: number): boolean =>
  rows.some(({ cells }) =>
    cells.some((cell) => /^https?:\/\/[^/]+\/([^/]+\/[^/]+)\//.exec(cell)?.[1] === (cells[column] ?? "")),
  );

/** Reads CSV and its kin. Columns that are no setting are named and passed over, unless one looks like a misspelt setting. */
export function readTable(text: string): WrittenPlan {
  const { columns, rows } = rowsOf(text);
  const fields = columns
    .map(fieldNamed)
    .map((field, at) => (field === "repo" && namesLinks(rows, at) ? undefined : field));
  const isStatus = columns.map((column) => STATUS_COLUMN.test(column));
  const foreign = columns.filter((column, at) => column && !isStatus[at] && !fields[at]);
  for (const column of foreign) {
    const meant = !fieldNamed(column) && !NO_SLIP.test(column) && nearestKey(column);
    if (meant) throw new Error(`the column ${quoted(column)} is unknown. Did you mean ${meant}?`);
  }
  const twice = columns.find((column, at) => fields[at] && columns.indexOf(column) < at);
  if (twice) throw new Error(`two columns are named ${quoted(twice)}`);

  const cellOf = ({ cells }: Row, field: (typeof fields)[number]): string => cells[fields.indexOf(field)] ?? "";
  const {
    open = [],
    over = [],
    bare = [],
  } = Object.groupBy(rows, ({ cells }) => {
    // A sheet has check boxes, or a first status, in the rows that nobody has filled in yet.
    if (cells.every((cell, at) => !cell || isStatus[at])) return "unused";
    if (cells.every((cell, at) => !cell || !fields[at])) return "bare";
    return cells.some((cell, at) => isStatus[at] && (OVER.test(cell) || DATE.test(cell))) ? "over" : "open";
  });
  const finished = new Set(over.map((row) => cellOf(row, "name")));
  const taskOf = ({ place, cells }: Row): Entry => {
    const settings = columns.flatMap((column, at) => {
      const cell = cells[at] ?? "";
      if (fields[at] === "dependsOn")
        return [
          [
            column,
            splitList(cell)
              .filter((name) => !finished.has(name))
              .join(),
          ],
        ];
      return fields[at] ? [[column, cell]] : [];
    });
    return { place, fields: Object.fromEntries(settings) };
  };
  return {
    tasks: open.map(taskOf),
    leftOut: [
      ...passedOver(
        over.map((row) => cellOf(row, "title")),
        "done",
      ),
      ...passedOver(
        bare.map(({ place }) => place),
        "without a title",
      ),
      ...passedOver([...new Set(foreign)], "columns that Colibri does not use"),
    ],
  };
}

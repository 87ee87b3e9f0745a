import { dim, onTerminal } from "./output.ts";

const GAP = "  ";
const NARROWEST_LAST_COLUMN = 20;

const padded = (text: string, width: number): string => text + " ".repeat(width - Bun.stringWidth(text));

/** Lines up rows under a header. On a terminal the last column is cut to fit. */
export function table(header: string[], rows: string[][]): string {
  const all = [header.map(dim), ...rows];
  const widths = header
    .slice(0, -1)
    .map((_, column) => Math.max(...all.map((row) => Bun.stringWidth(row[column] ?? ""))));
  const used = widths.reduce((sum, width) => sum + width + GAP.length, 0);
  const room =
    onTerminal && process.stdout.columns ? Math.max(process.stdout.columns - used, NARROWEST_LAST_COLUMN) : 0;
  const cut = (text: string): string => (room ? Bun.sliceAnsi(text, 0, room, "…") : text);
  return all
    .map((row) => row.map((cell, column) => (column < widths.length ? padded(cell, widths[column] ?? 0) : cut(cell))))
    .map((cells) => cells.join(GAP).trimEnd())
    .join("\n");
}

export type Field = [label: string, value: string | undefined | false];

/** Lines up labelled values, leaving out those that are empty. */
export function fields(entries: Field[]): string {
  const present = entries.filter((entry): entry is [string, string] => !!entry[1]);
  const width = Math.max(...present.map(([label]) => label.length));
  const indent = " ".repeat(width) + GAP;
  return present
    .map(([label, value]) => dim(padded(label, width)) + GAP + value.replaceAll("\n", `\n${indent}`))
    .join("\n");
}

import { exactLines, plain, plainLines } from "../../ground/protocol/plain-text.ts";
import { cyan, dim, green, red, yellow } from "../cli/output.ts";
import type { Phrase, Tone } from "../dashboard/wording.ts";

const TONES: Record<Tone, (text: string) => string> = {
  bad: red,
  warning: yellow,
  good: green,
  busy: cyan,
  quiet: dim,
};

export const toned = (tone: Tone | undefined, text: string): string => (tone ? TONES[tone](text) : text);

/** A phrase on one line, safe for a terminal. */
export const paint = ({ text, tone }: Phrase): string => toned(tone, plain(text));

/** It is no colour, so it also marks things out on a terminal that has none. */
export const inverse = (text: string): string => `\x1b[7m${text}\x1b[27m`;

/** Cuts or pads a line to exactly this many columns. */
export function fit(line: string, width: number): string {
  const cut = Bun.stringWidth(line) > width ? Bun.sliceAnsi(line, 0, Math.max(width, 0), "…") : line;
  // A wide character that starts in the last column is kept by the cut.
  if (cut !== "" && Bun.stringWidth(cut) > width) return `${fit(line, width - 1)} `;
  return cut + " ".repeat(Math.max(width - Bun.stringWidth(cut), 0));
}

/** A line with `right` at its far end. */
export const spread = (left: string, right: string, width: number): string =>
  fit(left, Math.max(width - Bun.stringWidth(right), 0)) + right;

/** The rows that each line of anyone's text takes. */
function rowsOf(text: string, width: number, wordWrap: boolean): string[][] {
  const lines = plainLines(text).split("\n");
  if (width === Infinity) return lines.map((line) => [line]);
  const options = { hard: true, trim: false, wordWrap };
  return lines.map((line) => Bun.wrapAnsi(line.replaceAll("\t", "  "), Math.max(width, 2), options).split("\n"));
}

/** Anyone's text as safe lines of at most `width` columns, each behind `margin`. */
export function wrap(text: string, width: number, margin = ""): string[] {
  return rowsOf(text, width - margin.length, true).flatMap((rows) =>
    rows.map((row, index) => margin + (index > 0 ? row.trimStart() : row)),
  );
}

/** Drops no space, and tells a line of the text from one that only goes on. */
export function wrapExactly(text: string, width: number): string[] {
  return rowsOf(exactLines(text), width - 2, false).flatMap((rows) =>
    rows.map((row, index) => `${index ? "↪" : "│"} ${row}`),
  );
}

export const wrapPhrase = ({ text, tone }: Phrase, width: number): string[] =>
  wrap(text, width).map((line) => toned(tone, line));

/** Exactly `height` lines. */
export const fill = (lines: string[], height: number): string[] =>
  Array.from({ length: Math.max(height, 0) }, (_, index) => lines[index] ?? "");

export const rule = (width: number): string => dim("─".repeat(width));

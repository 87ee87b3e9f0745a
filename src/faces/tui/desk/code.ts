// One line of a diff, as the rows that it takes in a terminal.
import { blue, cyan, dim, green, magenta, red, yellow } from "../../cli/output.ts";
import type { SyntaxToken } from "../../dashboard/diff/colours.ts";
import { endingOf, type Piece, piecesOf } from "../../dashboard/diff/pieces.ts";
import type { DiffLine } from "../../dashboard/diff-lines.ts";
import { inverse } from "../text.ts";

/** Of a longer line only the start is drawn, with a note of how much follows. */
const LONGEST_DRAWN = 5000;
const TAB = "    ";

const SCOPES: Record<string, (text: string) => string> = {
  "hljs-keyword": magenta,
  "hljs-literal": magenta,
  "hljs-string": cyan,
  "hljs-regexp": cyan,
  "hljs-number": yellow,
  "hljs-title": blue,
  "hljs-built_in": blue,
  "hljs-type": blue,
  "hljs-comment": dim,
};

/** No background is painted, since the terminal's own may be light or dark. */
function paint({ text, classes }: Piece, kind: DiffLine["kind"]): string {
  if (classes.includes("hidden-character")) return yellow(inverse(text));
  const shown = classes.includes("space")
    ? "·".repeat(text.length)
    : text.replaceAll("\t", classes.includes("tab") ? "→   " : TAB);
  if (kind === "same") return dim(shown);
  if (classes.includes("word")) return (kind === "added" ? green : red)(inverse(shown));
  return (kind === "removed" ? red : (SCOPES[classes[0] ?? ""] ?? String))(shown);
}

export interface CodeStyle {
  width: number;
  usualEnding: DiffLine["ending"];
}

/** A line is wrapped and never cut, so that nothing can hide past the edge of the screen. */
export function codeRows(line: DiffLine, { width, usualEnding }: CodeStyle, tokens?: SyntaxToken[]): string[] {
  const more = line.text.length - LONGEST_DRAWN;
  const notes = [more > 0 && `${more} more characters`, endingOf(line, usualEnding)].filter(Boolean);
  const pieces = piecesOf(line, tokens, LONGEST_DRAWN).map((piece) => paint(piece, line.kind));
  const text = [...pieces, ...notes.map((note) => yellow(` ‹${note}›`))].join("");
  return Bun.wrapAnsi(text, Math.max(width, 2), { hard: true, trim: false, wordWrap: false }).split("\n");
}

/** Most lines are seen to fit without being drawn, which is what lets a very large diff open at once. */
export function heightOf(line: DiffLine | undefined, style: CodeStyle): number {
  if (!line) return 0;
  const fits = /^[\t -~]*$/.test(line.text) && line.text.replaceAll("\t", TAB).length <= style.width;
  return fits && !endingOf(line, style.usualEnding) ? 1 : codeRows(line, style).length;
}

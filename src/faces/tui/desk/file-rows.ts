// One file of a diff as rows of the screen. A row is drawn only when it comes into view.
import { placeOf } from "../../../ground/protocol/comment-wording.ts";
import { VERDICTS } from "../../../ground/protocol/evidence-wording.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { findingLines } from "../../../ground/protocol/review-wording.ts";
import { counted } from "../../../ground/protocol/wording.ts";
import { bold, cyan, dim, green, red, yellow } from "../../cli/output.ts";
import type { UnsentComment } from "../../dashboard/desk-notes.ts";
import { binarySize, eventsOf, type Remark, remarksOn, whyNoLines } from "../../dashboard/diff/file-facts.ts";
import { markedIn } from "../../dashboard/diff/moving.ts";
import { usualEndingOf } from "../../dashboard/diff/pieces.ts";
import type { DiffReader, ReadFile } from "../../dashboard/diff/reader.ts";
import { type DiffLine, type Gap, markOn, sideBySide } from "../../dashboard/diff-lines.ts";
import { fit, spread, wrap } from "../text.ts";
import { codeRows, heightOf } from "./code.ts";

export interface PageRow {
  draw(): string;
  file?: ReadFile;
  /** The line that a comment here would be on. Side by side, `beside` is the one that it replaces. */
  line?: DiffLine;
  beside?: DiffLine;
  gap?: Gap;
  draft?: UnsentComment;
}

export const textRows = (lines: string[], about?: Omit<PageRow, "draw">): PageRow[] =>
  lines.map((line) => ({ ...about, draw: () => line }));

const SIGNS = { added: green("+"), removed: red("-"), same: " " };
const REMARK_MARGIN = "    ┃ ";

export function fileLine(reader: DiffReader, one: ReadFile, width: number): string {
  const { path, binary, insertions, deletions } = one.file;
  const unsent = reader.notes.drafts(reader.id).filter((draft) => draft.path === path).length;
  const facts = [
    ...eventsOf(one.file).map((event) => dim(plain(event))),
    one.marks.length > 0 && yellow("needs eyes"),
    unsent > 0 && yellow(counted(unsent, "comment")),
    reader.isViewed(one) && green("viewed"),
  ];
  const size = binary ? dim(binarySize(one.file)) : `${green(`+${insertions}`)} ${red(`-${deletions}`)}`;
  return spread(
    [bold(`${one.open ? "▾" : "▸"} ${plain(path)}`), ...facts.filter(Boolean)].join("  "),
    ` ${size}`,
    width,
  );
}

export function remarkRows(remark: Remark, about: Omit<PageRow, "draw">, width: number): PageRow[] {
  if ("draft" in remark) {
    const { draft } = remark;
    const lines = wrap(`Not sent yet, on ${placeOf(draft)}: ${draft.text}`, width, REMARK_MARGIN);
    return textRows(lines.map(yellow), { ...about, draft });
  }
  if (!("finding" in remark)) return [];
  const lines = wrap(findingLines(remark.finding).join("\n"), width, REMARK_MARGIN);
  return textRows(lines.map(remark.finding.blocking ? red : cyan), about);
}

function gapRow(file: ReadFile, gap: Gap): PageRow {
  const hidden = gap.last === undefined ? "the rest of the file" : counted(gap.last - gap.first + 1, "line");
  return { file, gap, draw: () => cyan(`   ⋯ ${hidden}  `) + dim(plain(gap.heading)) };
}

function lineRows(file: ReadFile, remarks: ReturnType<typeof remarksOn>, width: number, split: boolean): PageRow[] {
  const { rows } = file;
  const last = rows.findLast((row) => row.kind !== "gap");
  const digits = String(Math.max(last?.old ?? 0, last?.new ?? 0)).length;
  const column = split ? Math.floor((width - 1) / 2) : width;
  const style = { width: column - digits - 4, usualEnding: usualEndingOf(rows) };
  const marked = markedIn(file);
  const needsEyes = new Set(marked.flat());
  const endsMark = new Set(marked.map((lines) => lines.at(-1)));

  const cell = (line: DiffLine | undefined, side: "old" | "new", part: number): string => {
    const code = line && codeRows(line, style, file.colours.of(line, rows))[part];
    if (!line || code === undefined) return "";
    const number = part > 0 ? "↪" : String(line[line.kind === "removed" ? "old" : side]);
    return `${needsEyes.has(line) ? yellow("!") : " "}${dim(number.padStart(digits))} ${SIGNS[line.kind]} ${code}`;
  };
  const notesUnder = (line: DiffLine): PageRow[] => {
    const mark = endsMark.has(line) ? markOn(line, file.marks) : undefined;
    return [
      ...textRows(mark ? [yellow(`! ${VERDICTS[mark.verdict]}`)] : [], { file, line }),
      ...(remarks.get(line) ?? []).flatMap((remark) => remarkRows(remark, { file, line }, width)),
    ];
  };

  const pairs = split ? sideBySide(rows) : rows.map((row) => (row.kind === "gap" ? row : [undefined, row]));
  return pairs.flatMap((pair): PageRow[] => {
    if (!Array.isArray(pair)) return [gapRow(file, pair)];
    const [left, right] = pair;
    const parts = Array.from({ length: Math.max(heightOf(left, style), heightOf(right, style)) }, (_, part) => ({
      file,
      line: right ?? left,
      beside: left,
      draw: () => (split ? fit(cell(left, "old", part), column) + dim("│") : "") + cell(right, "new", part),
    }));
    return [...parts, ...[...new Set(pair)].flatMap((line) => (line ? notesUnder(line) : []))];
  });
}

export function fileRows(reader: DiffReader, file: ReadFile, width: number, split: boolean): PageRow[] {
  const header = { file, draw: () => fileLine(reader, file, width) };
  if (!file.open) return [header];
  const remarks = remarksOn(reader, file);
  const why = file.problem ?? whyNoLines(file.file);
  return [
    header,
    ...textRows(why ? wrap(why, width, "  ").map(file.problem ? red : dim) : [], { file }),
    ...(remarks.get(undefined) ?? []).flatMap((remark) => remarkRows(remark, { file }, width)),
    ...lineRows(file, remarks, width, split && !!file.file.old && !!file.file.new),
    { file, draw: () => "" },
  ];
}

// One line of a diff, cut into pieces that each look alike throughout.
import { diffWordsWithSpace } from "diff";
import { plain } from "../../../ground/protocol/plain-text.ts";
import type { DiffLine, DiffRow } from "../diff-lines.ts";
import { LONGEST_STUDIED, type SyntaxToken } from "./colours.ts";

export interface Piece {
  /** Whatever cannot be seen in it is written as an escape. */
  text: string;
  /** The highlighter's scope, and any of `word` (changed), `space`, `tab` and `hidden-character`. */
  classes: string[];
}

/** Lines that have less in common than this are not compared word by word. */
const LEAST_SHARED = 0.35;
const MOST_EDITS = 100;

/**
 * What cannot be seen, or passes for something else: controls, characters of no width, spaces other than the usual
 * one, and a Cyrillic letter within a Latin word. The joiner and the selector within an emoji are left alone.
 */
const HIDDEN =
  /(?![\t ]|(?<=\p{Emoji})\ufe0f|(?<=\p{Extended_Pictographic}[\ufe0f\p{EMod}]?)\u200d\p{Extended_Pictographic})[\p{Cc}\p{Z}\p{DI}]|(?<=[A-Za-z]{2})\p{sc=Cyrl}|\p{sc=Cyrl}(?=[A-Za-z]{2})/gu;

/** A stretch of a line and its class. */
type Range = [start: number, end: number, name: string];

const words = new WeakMap<DiffLine, Range[]>();

function compareWords(removed: DiffLine, added: DiffLine): void {
  const isShort = Math.max(removed.text.length, added.text.length) <= LONGEST_STUDIED;
  const parts = (isShort && diffWordsWithSpace(removed.text, added.text, { maxEditLength: MOST_EDITS })) || [];
  const shared = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length), 0);
  const isAlike = shared >= LEAST_SHARED * Math.min(removed.text.trim().length, added.text.trim().length);
  for (const [line, other] of [[removed, "added"] as const, [added, "removed"] as const]) {
    const ranges: Range[] = [];
    let at = 0;
    for (const part of isAlike ? parts.filter((one) => !one[other]) : []) {
      const end = at + part.value.length;
      const last = ranges.at(-1);
      // A space between two changed words goes with them.
      if (part.added || part.removed) {
        if (last && line.text.slice(last[1], at).trim() === "") last[1] = end;
        else ranges.push([at, end, "word"]);
      }
      at = end;
    }
    words.set(line, ranges);
  }
}

function changedWords(line: DiffLine): Range[] {
  const { partner, kind } = line;
  if (partner && !words.has(line))
    compareWords(kind === "removed" ? line : partner, kind === "removed" ? partner : line);
  return words.get(line) ?? [];
}

/** Spaces and tabs are drawn where they are all that changed, and at the end of a changed line. */
function blanksIn({ kind, text }: DiffLine, changed: Range[]): Range[] {
  const stretches = changed.filter(([start, end]) => text.slice(start, end).trim() === "");
  const end = text.trimEnd().length;
  if (kind !== "same" && end < text.length) stretches.push([end, text.length, ""]);
  return stretches.flatMap(([start, end]) =>
    [...text.slice(start, end).matchAll(/ +|\t/g)].map(
      ({ 0: blank, index }): Range => [start + index, start + index + blank.length, blank === "\t" ? "tab" : "space"],
    ),
  );
}

function escaped(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
  return plain(character) === character ? `\\u${code.length > 4 ? `{${code}}` : code}` : plain(character);
}

/** Cuts the text wherever a range starts or ends, and gives each piece the classes of those that it lies in. */
function cut(text: string, ranges: Range[]): Piece[] {
  const cuts = [...new Set([0, text.length, ...ranges.flatMap((range) => [range[0], range[1]])])].sort((a, b) => a - b);
  const place = new Map(cuts.map((cut, index) => [cut, index]));
  const names = cuts.map((): string[] => []);
  for (const [start, end, name] of ranges) {
    for (const list of names.slice(place.get(start), place.get(end))) list.push(name);
  }
  return cuts.slice(1).map((end, index) => {
    const [piece, classes = []] = [text.slice(cuts[index], end), names[index]];
    return { text: classes.includes("hidden-character") ? [...piece].map(escaped).join("") : piece, classes };
  });
}

function scopesOf(tokens: SyntaxToken[]): Range[] {
  let at = 0;
  return tokens.flatMap(({ text, scope }): Range[] => {
    at += text.length;
    return scope ? [[at - text.length, at, scope]] : [];
  });
}

/** An ending is named where it is what changed, or differs from the rest of its file. */
export function endingOf({ kind, ending, partner }: DiffLine, usual: DiffLine["ending"]): string | undefined {
  if (ending === "none") return "no newline at the end";
  const other = partner && partner.ending !== "none" ? partner.ending : usual;
  return kind !== "same" && ending !== other ? ending : undefined;
}

/** How a file's unchanged lines end. */
export const usualEndingOf = (rows: DiffRow[]): DiffLine["ending"] =>
  rows.find((row): row is DiffLine => row.kind === "same")?.ending === "CRLF" ? "CRLF" : "LF";

/** The first `length` characters of a line, with its colours and its changed words, and with nothing left invisible. */
export function piecesOf(line: DiffLine, tokens: SyntaxToken[] = [], length = Infinity): Piece[] {
  const text = line.text.slice(0, length);
  const changed = changedWords(line);
  const hidden = [...text.matchAll(HIDDEN)].map(
    ({ 0: found, index }): Range => [index, index + found.length, "hidden-character"],
  );
  return cut(text, [...scopesOf(tokens), ...changed, ...blanksIn({ ...line, text }, changed), ...hidden]);
}

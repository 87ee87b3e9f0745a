// A file's patch as numbered lines, with what lies between its hunks.
import type { Mark } from "../../ground/protocol/evidence.ts";
import type { ChangedFile, LineComment } from "../../ground/protocol/methods/reading.ts";

export interface DiffLine {
  kind: "same" | "added" | "removed";
  /** Its number before the change and after. A line that one side lacks has that side's number of the line before it. */
  old: number;
  new: number;
  /** Without its sign and its ending. */
  text: string;
  ending: "LF" | "CRLF" | "none";
  /** The line that it replaces, or that replaces it. */
  partner?: DiffLine;
}

/** Unchanged lines that are not shown, by their numbers after the change. */
export interface Gap {
  kind: "gap";
  first: number;
  /** Absent when it runs to the end of the file. */
  last?: number;
  /** What to add to a number to get the one before the change. */
  shift: number;
  /** Git's guess at the function that the next hunk is in. */
  heading: string;
}

export type DiffRow = DiffLine | Gap;

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)/s;
const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed" };
const CONTEXT_LINES = 3;
/** How far on a removed line's replacement is looked for, and how alike the two must be. */
const PAIRING = { reach: 12, likeness: 0.4 };

export const isChange = (row: DiffRow | undefined): row is DiffLine => row?.kind === "added" || row?.kind === "removed";

const withoutEnding = (line: string): Pick<DiffLine, "text" | "ending"> =>
  line.endsWith("\r") ? { text: line.slice(0, -1), ending: "CRLF" } : { text: line, ending: "LF" };

/** The share of the longer line that the two have in common at their starts and ends. */
function likeness({ text: one }: DiffLine, { text: other }: DiffLine): number {
  const [a, b] = [one.trim(), other.trim()];
  if (a === b) return 1;
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return (start + end) / Math.max(a.length, b.length);
}

/** Pairs keep their order, so that they can stand side by side. */
function pair(removed: DiffLine[], added: DiffLine[]): void {
  let from = 0;
  for (const [index, line] of removed.entries()) {
    let place = index;
    if (removed.length !== added.length) {
      const scores = added.slice(from, from + PAIRING.reach).map((other) => likeness(line, other));
      const best = Math.max(...scores);
      place = best >= PAIRING.likeness ? from + scores.indexOf(best) : -1;
    }
    const partner = added[place];
    if (!partner) continue;
    line.partner = partner;
    partner.partner = line;
    from = place + 1;
  }
}

/** Each stretch of changed lines. */
export function changesIn(rows: DiffRow[]): DiffLine[][] {
  const runs: DiffLine[][] = [];
  for (const [index, row] of rows.entries()) {
    if (!isChange(row)) continue;
    if (!isChange(rows[index - 1])) runs.push([]);
    runs.at(-1)?.push(row);
  }
  return runs;
}

export function rowsOf({ patch = "", old, new: now }: ChangedFile): DiffRow[] {
  const rows: DiffRow[] = [];
  const at = { old: 0, new: 0 };
  for (const text of patch.split("\n").slice(0, -1)) {
    const header = text.startsWith("@") ? HUNK.exec(text) : null;
    const before = rows.at(-1);
    if (header) {
      const [, oldStart, oldCount, newStart, newCount, heading = ""] = header;
      const first = at.new + 1;
      // A side with no lines names the line before them.
      at.old = Number(oldStart) - (oldCount === "0" ? 0 : 1);
      at.new = Number(newStart) - (newCount === "0" ? 0 : 1);
      if (at.new >= first) rows.push({ kind: "gap", first, last: at.new, shift: at.old - at.new, heading });
    } else if (text.startsWith("\\") && before && before.kind !== "gap") {
      Object.assign(before, { text: before.ending === "CRLF" ? `${before.text}\r` : before.text, ending: "none" });
    } else {
      const kind = KINDS[text.charAt(0)] ?? "same";
      if (kind !== "added") at.old++;
      if (kind !== "removed") at.new++;
      rows.push({ kind, old: at.old, new: at.new, ...withoutEnding(text.slice(1)) });
    }
  }
  for (const run of changesIn(rows)) {
    const { removed = [], added = [] } = Object.groupBy(run, ({ kind }) => kind);
    pair(removed, added);
  }
  const mayGoOn = old && now && rows.length > 0 && !rows.slice(-CONTEXT_LINES).some(isChange);
  return mayGoOn ? [...rows, { kind: "gap", first: at.new + 1, shift: at.old - at.new, heading: "" }] : rows;
}

/** What takes a gap's place once its lines `from` to `to` are shown. `whole` is the file after the change. */
export function opened(gap: Gap, whole: string, from = gap.first, to = Infinity): DiffRow[] {
  const texts = whole.replace(/\n$/, "").split("\n");
  const last = gap.last ?? texts.length;
  const [start, end] = [Math.max(from, gap.first), Math.min(to, last)];
  const lines = texts.slice(start - 1, end).map(
    (text, index): DiffLine => ({
      kind: "same",
      old: start + index + gap.shift,
      new: start + index,
      ...withoutEnding(text),
    }),
  );
  return [
    ...(start > gap.first ? [{ ...gap, last: start - 1, heading: "" }] : []),
    ...lines,
    ...(end < last ? [{ ...gap, first: end + 1, last }] : []),
  ];
}

/** The mark, among those of its file, that says why a line needs a reader's eyes. */
export function markOn(line: DiffLine, marks: Mark[]): Mark | undefined {
  if (line.kind === "same") return undefined;
  return marks.find(({ line: first, lines }) =>
    line.kind === "added" ? line.new >= first && line.new < first + lines : line.new === first - Math.min(lines, 1),
  );
}

/** The rows for two columns: what was there on the left, and what is there now on the right. */
export function sideBySide(rows: DiffRow[]): (Gap | [DiffLine | undefined, DiffLine | undefined])[] {
  const pairs: ReturnType<typeof sideBySide> = [];
  const runs = changesIn(rows).values();
  for (const [index, row] of rows.entries()) {
    if (row.kind === "gap") pairs.push(row);
    else if (row.kind === "same") pairs.push([row, row]);
    else if (!isChange(rows[index - 1])) {
      const { removed = [], added = [] } = Object.groupBy(runs.next().value ?? [], ({ kind }) => kind);
      for (let [left, right] = [0, 0]; left < removed.length || right < added.length; ) {
        const [was, now] = [removed[left], added[right]];
        // A line that has a partner waits for it.
        const [takesLeft, takesRight] = was?.partner === now && now ? [true, true] : [!was?.partner, !now?.partner];
        pairs.push([takesLeft ? removed[left++] : undefined, takesRight ? added[right++] : undefined]);
      }
    }
  }
  return pairs;
}

/** Where a comment on the lines from one to the other goes. It counts lines on the side of the last. */
export function spanOfLines(
  rows: DiffRow[],
  one: DiffLine,
  other = one,
): Pick<LineComment, "line" | "endLine" | "side"> {
  const [from = 0, to = 0] = [rows.indexOf(one), rows.indexOf(other)].sort((a, b) => a - b);
  const lines = rows.slice(from, to + 1).filter((row) => row.kind !== "gap");
  const side = lines.at(-1)?.kind === "removed" ? "old" : "new";
  const numbers = lines.filter(({ kind }) => kind !== (side === "old" ? "added" : "removed")).map((line) => line[side]);
  return { side, line: numbers[0], endLine: numbers.length > 1 ? numbers.at(-1) : undefined };
}

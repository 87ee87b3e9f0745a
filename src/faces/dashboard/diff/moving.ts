// Moving a reader's cursor. `files` are those that are listed, and `from` is where the reader is among them.
import { changesIn, type DiffLine, markOn } from "../diff-lines.ts";
import type { Cursor, DiffReader, ReadFile } from "./reader.ts";

/** The lines that each of a file's marks covers. */
export function markedIn({ rows, marks }: ReadFile): DiffLine[][] {
  if (marks.length === 0) return [];
  const byMark = Map.groupBy(changesIn(rows).flat(), (line) => markOn(line, marks));
  return [...byMark].flatMap(([mark, lines]) => (mark ? [lines] : []));
}

/** A comment is mostly on what is there now, so the cursor stops on a change's first new line. */
const stopsOf = (runs: DiffLine[][]): DiffLine[] =>
  runs.flatMap((run) => run.find(({ kind }) => kind === "added") ?? run[0] ?? []);

const firstOfEachChange = ({ rows }: ReadFile): DiffLine[] => stopsOf(changesIn(rows));
const firstOfEachMark = (file: ReadFile): DiffLine[] => stopsOf(markedIn(file));

/** Goes to the next or the previous of the lines that `stopsIn` gives, and round at the ends. */
function jump(
  reader: DiffReader,
  files: ReadFile[],
  from: Cursor,
  stopsIn: (file: ReadFile) => DiffLine[],
  step: 1 | -1,
): void {
  const start = files.indexOf(from.file);
  for (let turn = 0; turn <= files.length; turn++) {
    const file = files.at((start + turn * step) % files.length) ?? from.file;
    const at = from.line ? file.rows.indexOf(from.line) : -1;
    const stops = stopsIn(file).filter((line) => turn > 0 || (file.rows.indexOf(line) - at) * step > 0);
    const line = stops.at(step > 0 ? 0 : -1);
    if (!line) continue;
    void reader.setOpen(file, true);
    reader.point({ file, line }, "center");
    return;
  }
}

export function stepLine(reader: DiffReader, { file, line, anchor }: Cursor, step: number, extend: boolean): void {
  const lines = file.rows.filter((row) => row.kind !== "gap");
  const next = (line ? lines[lines.indexOf(line) + step] : firstOfEachChange(file)[0]) ?? line;
  reader.point({ file, line: next, anchor: extend ? (anchor ?? line) : undefined }, "nearest");
}

export function toMark(reader: DiffReader, files: ReadFile[], from: Cursor, step: 1 | -1): void {
  jump(reader, files, from, firstOfEachMark, step);
}

/** It passes over files that have been viewed. */
export function toChange(reader: DiffReader, files: ReadFile[], from: Cursor, step: 1 | -1): void {
  jump(reader, files, from, (file) => (reader.isViewed(file) ? [] : firstOfEachChange(file)), step);
}

/** Marks a file as viewed and goes on to the next that is not, or takes its mark away. */
export function toggleViewed(reader: DiffReader, files: ReadFile[], { file }: Cursor): void {
  const viewed = !reader.isViewed(file);
  reader.setViewed(file, viewed);
  const next = viewed ? files.slice(files.indexOf(file)).find((one) => !reader.isViewed(one)) : file;
  reader.point({ file: next ?? file }, "start");
}

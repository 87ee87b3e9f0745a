import { type ComponentChildren, Fragment } from "preact";
import { useMemo } from "preact/hooks";
import { VERDICTS } from "../../../../ground/protocol/evidence-wording.ts";
import type { Side } from "../../../../ground/protocol/methods/reading.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { markedIn } from "../../../dashboard/diff/moving.ts";
import { usualEndingOf } from "../../../dashboard/diff/pieces.ts";
import { type DiffReader, isAt, type ReadFile } from "../../../dashboard/diff/reader.ts";
import { type DiffLine, type Gap, markOn, sideBySide } from "../../../dashboard/diff-lines.ts";
import { Chunk } from "./chunk.tsx";
import { Code } from "./code.tsx";
import { seek } from "./seeking.ts";

/** Rows are put on the page and taken off it this many at a time. */
const CHUNK_ROWS = 30;
/** The height of a line that does not wrap, as the style sheet sets it. */
export const ROW_PX = 20;
const REVEALED_LINES = 20;

const CLASSES = { same: "", added: "insert", removed: "delete" };
const SIGNS = { same: " ", added: "+", removed: "−" };

/** A gap, a line, or the two lines that stand side by side. */
type Row = Gap | (DiffLine | undefined)[];

function GapRow({ reader, file, gap }: { reader: DiffReader; file: ReadFile; gap: Gap }) {
  const { first, last, heading } = gap;
  const count = last === undefined ? undefined : last - first + 1;
  const isLong = count === undefined || count > REVEALED_LINES;
  const reveal = (label: string, sign: string, from?: number, to?: number) => (
    <button type="button" aria-label={label} title={label} onClick={() => reader.reveal(file, gap, from, to)}>
      {sign}
    </button>
  );
  const isAtEnd = file.rows.at(-1) === gap;
  const all = count === undefined ? "the rest" : counted(count, "line");
  if (reader.live) return count === undefined ? null : <div class="gap">{`${all} unchanged`}</div>;
  return (
    <div class="gap">
      {isLong && first > 1 && reveal("Show the next lines", "↓", first, first + REVEALED_LINES - 1)}
      {isLong && last && !isAtEnd && reveal("Show the lines before", "↑", last - REVEALED_LINES + 1)}
      {reveal(`Show ${all}`, `Show ${all}`)}
      <code>{plain(heading)}</code>
    </div>
  );
}

export interface Drawing {
  split: boolean;
  /** The whole diff is kept on the page, where the browser's own search finds it. */
  whole: boolean;
  /** How many of the file's first rows are drawn before it is known what is near the window. */
  eager: number;
}

interface LinesProps extends Drawing {
  reader: DiffReader;
  file: ReadFile;
  /** What is said beneath each line. */
  remarks: Map<DiffLine | undefined, ComponentChildren[]>;
}

export function Lines({ reader, file, remarks, split, whole, eager }: LinesProps) {
  const { rows: all, marks } = file;
  const chunks = useMemo(() => {
    const rows: Row[] = split ? sideBySide(all) : all.map((row) => (row.kind === "gap" ? row : [row]));
    return Array.from({ length: Math.ceil(rows.length / CHUNK_ROWS) }, (_, index) =>
      rows.slice(index * CHUNK_ROWS, (index + 1) * CHUNK_ROWS),
    );
  }, [all, split]);
  const labelled = useMemo(() => new Set(markedIn(file).map(([first]) => first)), [file, all, marks]);
  const usualEnding = useMemo(() => usualEndingOf(all), [all]);
  const cursor = reader.cursor?.file === file ? reader.cursor : undefined;
  const ends = cursor?.line ? [cursor.line, cursor.anchor ?? cursor.line].map((line) => all.indexOf(line)) : [];
  const chosen = new Set(cursor?.line && all.slice(Math.min(...ends), Math.max(...ends) + 1));

  const choose = (line: DiffLine, extend: boolean): void => {
    const anchor = extend ? (cursor?.anchor ?? cursor?.line) : undefined;
    reader.point({ file, line, anchor });
    if (reader.cursor) reader.comment(reader.cursor);
  };
  const cell = (line: DiffLine | undefined, sides: Side[], coloured: boolean) => {
    if (!line) return <div class="line absent" />;
    const { kind } = line;
    const classes = ["line", CLASSES[kind], markOn(line, marks) && "eyes", chosen.has(line) && "chosen"];
    const numbers = sides.map((side) => <span data-number={isAt(line, side, line[side]) ? line[side] : ""} />);
    const label = `Comment on ${kind === "removed" ? `removed line ${line.old}` : `line ${line.new}`}`;
    return (
      <div
        class={classes.filter(Boolean).join(" ")}
        ref={line === cursor?.line ? (element) => seek(reader, element) : undefined}
      >
        {reader.commentable ? (
          <button
            type="button"
            class="numbers"
            tabIndex={-1}
            aria-label={label}
            onClick={(event) => choose(line, event.shiftKey)}
          >
            {numbers}
          </button>
        ) : (
          <span class="numbers">{numbers}</span>
        )}
        <span class="sign">{SIGNS[kind]}</span>
        <Code line={line} tokens={coloured ? file.colours.of(line, all) : undefined} usualEnding={usualEnding} />
      </div>
    );
  };
  const draw = (row: Row, coloured: boolean) => {
    if (!Array.isArray(row)) return <GapRow key={`gap ${row.first}`} reader={reader} file={file} gap={row} />;
    const lines = [...new Set(row)].filter((line) => line !== undefined);
    const mark = lines.filter((line) => labelled.has(line)).map((line) => markOn(line, marks))[0];
    return (
      <Fragment key={lines.map((line) => `${line.kind} ${line.old} ${line.new}`).join()}>
        {mark && <p class="eyes-label">{VERDICTS[mark.verdict]}</p>}
        {split ? (
          <div class="pair">
            {cell(row[0], ["old"], coloured)}
            {cell(row[1], ["new"], coloured)}
          </div>
        ) : (
          cell(row[0], ["old", "new"], coloured)
        )}
        {lines.flatMap((line) => remarks.get(line) ?? [])}
      </Fragment>
    );
  };
  const isBusy = (row: Row): boolean =>
    Array.isArray(row) && row.some((line) => line && (line === cursor?.line || remarks.has(line)));
  const hasBusyRows = cursor !== undefined || remarks.size > 0;
  return (
    <div class="lines">
      {chunks.map((rows, index) => (
        <Chunk
          key={`${split} ${index}`}
          guess={rows.length * ROW_PX}
          startsNear={index * CHUNK_ROWS < eager}
          kept={whole || (hasBusyRows && rows.some(isBusy))}
          draw={(near) => rows.map((row) => draw(row, near))}
        />
      ))}
    </div>
  );
}

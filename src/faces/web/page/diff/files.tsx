import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { ChangedFile } from "../../../../ground/protocol/methods/reading.ts";
import { piecesOf } from "../../../dashboard/diff/pieces.ts";
import { type DiffReader, ReadFile } from "../../../dashboard/diff/reader.ts";
import { Chunk } from "./chunk.tsx";
import { FileCard } from "./file.tsx";
import { ROW_PX } from "./lines.tsx";
import { useWatch } from "./watching.ts";

/** About a screen of rows are drawn at once. The others follow as they come near. */
const EAGER_ROWS = 30;
/** A diff of up to this many changed lines is put on the page whole, a moment after it has opened. */
const WHOLE = { lines: 1000, afterMs: 700 };
/** With more files than `above`, their cards too come and go, `size` at a time. */
const BATCHES = { above: 60, size: 4 };
/** A card with nothing but its header, as the style sheet sets it. */
const CARD_PX = 54;

/** Works out the colours and changed words of a diff's first screen before it is opened. */
export function studyTop(files: ChangedFile[]): void {
  let left = EAGER_ROWS;
  for (const file of files.slice(0, EAGER_ROWS)) {
    if (left <= 0) return;
    const { rows, colours } = new ReadFile(file, true);
    for (const row of rows.slice(0, EAGER_ROWS)) if (row.kind !== "gap") piecesOf(row, colours.of(row, rows), 0);
    left -= rows.length;
  }
}

function heightOf({ open, file: { patch, insertions, deletions } }: ReadFile): number {
  let rows = patch === undefined ? insertions + deletions : 0;
  for (let at = 0; patch && at < patch.length; at = patch.indexOf("\n", at) + 1) rows++;
  return CARD_PX + (open ? rows * ROW_PX : 0);
}

function Batch({
  reader,
  files,
  first,
  children,
}: {
  reader: DiffReader;
  files: ReadFile[];
  first: boolean;
  children: ComponentChildren;
}) {
  useWatch(reader);
  const guess = useMemo(() => files.reduce((sum, file) => sum + heightOf(file), 0), [files]);
  const kept = files.some((file) => file === reader.cursor?.file || file === reader.writing?.file);
  return <Chunk guess={guess} startsNear={first} kept={kept} draw={() => children} />;
}

/** The files' cards. Each draws itself again when it changes, so nothing else that happens on the page costs them anything. */
export function Files({ reader, files, split }: { reader: DiffReader; files: ReadFile[]; split: boolean }) {
  const [whole, setWhole] = useState(false);
  const lines = files.reduce((sum, { file }) => sum + (file.folded ? 0 : file.insertions + file.deletions), 0);
  useEffect(() => {
    const timer = setTimeout(() => setWhole(lines <= WHOLE.lines), WHOLE.afterMs);
    return () => clearTimeout(timer);
  }, [lines]);
  return useMemo(() => {
    let eager = EAGER_ROWS;
    const cards = files.map((file) => {
      const card = <FileCard key={file.key} {...{ reader, file, split, whole, eager }} />;
      if (eager > 0) eager -= 3 + (file.open ? file.rows.length : 0);
      return card;
    });
    if (files.length <= BATCHES.above || lines <= WHOLE.lines) return <div class="files">{cards}</div>;
    const starts = [...files.keys()].filter((index) => index % BATCHES.size === 0);
    return (
      <div class="files">
        {starts.map((start) => (
          <Batch
            key={files[start]?.key}
            reader={reader}
            files={files.slice(start, start + BATCHES.size)}
            first={start === 0}
          >
            {cards.slice(start, start + BATCHES.size)}
          </Batch>
        ))}
      </div>
    );
  }, [reader, files, split, whole, lines]);
}

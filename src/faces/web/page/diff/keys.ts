// What the keys do in a diff.
import { stepLine, toChange, toggleViewed, toMark } from "../../../dashboard/diff/moving.ts";
import type { Cursor, DiffReader, ReadFile } from "../../../dashboard/diff/reader.ts";

/** Each file's card on the page. */
export const cards: WeakMap<ReadFile, HTMLElement> = new WeakMap();

/** About what sticks to the top of the window. A file that ends above this has been scrolled past. */
const COVERED_PX = 140;

const boxOf = (file?: ReadFile): { top: number; bottom: number } =>
  (file && cards.get(file)?.getBoundingClientRect()) ?? { top: 0, bottom: 0 };

function isOnScreen(file: ReadFile): boolean {
  const { top, bottom } = boxOf(file);
  return bottom > 0 && top < innerHeight;
}

/** The cursor, unless the reader has scrolled away from it, and then the file at the top of the window. */
function here({ cursor, seeking }: DiffReader, files: ReadFile[]): Cursor | undefined {
  if (cursor && files.includes(cursor.file) && (seeking || isOnScreen(cursor.file))) return cursor;
  const file = files.find((one) => boxOf(one).bottom > COVERED_PX) ?? files[0];
  return file && { file };
}

function stepFile(reader: DiffReader, files: ReadFile[], step: number): void {
  const from = here(reader, files);
  // The first key goes to the file that is in view, unless that is at the top already.
  const isBelow = from !== reader.cursor && boxOf(from?.file).top > COVERED_PX;
  const file = from && (files[files.indexOf(from.file) + (isBelow ? 0 : step)] ?? from.file);
  if (file) reader.point({ file }, "start");
}

/** `files` are those that are listed. The arrows scroll as usual until a line has been chosen. */
export function diffKeys(
  reader: DiffReader,
  files: ReadFile[],
): Record<string, ((event?: KeyboardEvent) => void) | undefined> {
  const atCursor = (act: (cursor: Cursor) => void) => (): void => {
    const cursor = here(reader, files);
    if (cursor) act(cursor);
  };
  const arrow = (step: number) =>
    reader.cursor?.line &&
    ((event?: KeyboardEvent): void => reader.cursor && stepLine(reader, reader.cursor, step, !!event?.shiftKey));
  return {
    J: () => stepFile(reader, files, 1),
    K: () => stepFile(reader, files, -1),
    e: atCursor((from) => toMark(reader, files, from, 1)),
    E: atCursor((from) => toMark(reader, files, from, -1)),
    "]": atCursor((from) => toChange(reader, files, from, 1)),
    "[": atCursor((from) => toChange(reader, files, from, -1)),
    ArrowDown: arrow(1),
    ArrowUp: arrow(-1),
    Escape: reader.cursor && (() => reader.point(undefined)),
    a: reader.commentable && files.length > 0 ? atCursor((cursor) => reader.comment(cursor)) : undefined,
    o: atCursor(({ file }) => {
      void reader.setOpen(file, !file.open);
      reader.point({ file }, "nearest");
    }),
    v: atCursor((from) => toggleViewed(reader, files, from)),
  };
}

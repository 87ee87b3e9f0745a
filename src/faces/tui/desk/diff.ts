import type { Result } from "../../../ground/protocol/methods.ts";
import type { Finding } from "../../../ground/protocol/review.ts";
import type { DiffReader, ReadFile } from "../../dashboard/diff/reader.ts";
import { fileRows, type PageRow } from "./file-rows.ts";

/** A reader's files as rows. Those of a file are made again only when something about that file has changed. */
export class DiffRows {
  readonly reader: DiffReader;
  private readonly redraw: () => void;
  private readonly watched = new WeakSet<ReadFile>();
  private made = new WeakMap<ReadFile, PageRow[]>();
  private answer?: Result<"task.files">;
  private madeFor?: string;

  constructor(reader: DiffReader, redraw: () => void) {
    this.reader = reader;
    this.redraw = redraw;
    reader.watchers.add(redraw);
  }

  of(answer: Result<"task.files">, findings: Finding[], width: number, split: boolean): PageRow[] {
    const { reader } = this;
    const madeFor = JSON.stringify([width, split, findings, reader.notes.drafts(reader.id)]);
    if (answer !== this.answer) reader.take(answer, true);
    if (answer !== this.answer || madeFor !== this.madeFor) this.made = new WeakMap();
    [this.answer, this.madeFor, reader.findings] = [answer, madeFor, findings];
    return reader.files.flatMap((file) => {
      this.watch(file);
      return this.made.getOrInsertComputed(file, () => fileRows(reader, file, width, split));
    });
  }

  private watch(file: ReadFile): void {
    if (this.watched.has(file)) return;
    this.watched.add(file);
    file.watchers.add(() => {
      this.made.delete(file);
      this.redraw();
    });
  }
}

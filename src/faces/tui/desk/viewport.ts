import { cyan } from "../../cli/output.ts";
import type { Cursor, Seeking } from "../../dashboard/diff/reader.ts";
import type { DiffLine } from "../../dashboard/diff-lines.ts";
import { moved } from "../pager.ts";
import type { PageRow } from "./file-rows.ts";

const isSamePlace = (one: PageRow, other: PageRow): boolean =>
  one.file === other.file && one.line === other.line && one.gap === other.gap && one.draft?.key === other.draft?.key;

/** A window on rows, with a cursor that stays on its line as rows come and go around it. */
export class Viewport {
  /** The line at which a selection began. */
  anchor?: DiffLine;
  private rows: PageRow[] = [];
  private place = 0;
  private top = 0;
  private height = 1;

  get row(): PageRow | undefined {
    return this.rows[this.place];
  }

  get below(): number {
    return Math.max(this.rows.length - this.top - this.height, 0);
  }

  /** The first row in view, which tells what file the reader is in. */
  get first(): PageRow | undefined {
    return this.rows[this.top];
  }

  take(rows: PageRow[]): void {
    const { row } = this;
    const now = rows[this.place];
    const found = row?.file && !(now && isSamePlace(row, now)) ? rows.findIndex((one) => isSamePlace(row, one)) : -1;
    if (found >= 0) [this.top, this.place] = [this.top + found - this.place, found];
    this.rows = rows;
    this.place = Math.max(Math.min(this.place, rows.length - 1), 0);
  }

  seek({ file, line }: Cursor, seeking: Seeking): void {
    this.anchor = undefined;
    const found = this.rows.findIndex(
      (row) => row.file === file && (!line || row.line === line || row.beside === line),
    );
    if (found < 0) return;
    this.place = found;
    if (seeking !== "nearest") this.top = found - (seeking === "center" ? Math.floor(this.height / 2) : 0);
  }

  /** With Shift, the arrows select lines within one file. */
  press(key: string): boolean {
    const extend = /^shift\+(up|down)$/.test(key);
    const to = moved(key.replace(/^shift\+(?=up|down)/, ""), this.place, this.rows.length, this.height - 1);
    if (to === undefined) return false;
    this.anchor = extend && this.rows[to]?.file === this.row?.file ? (this.anchor ?? this.row?.line) : undefined;
    if (Math.abs(to - this.place) > 1) this.top += to - this.place;
    this.place = to;
    return true;
  }

  /** Each row gets a column before it, for the cursor. */
  view(height: number): string[] {
    const { rows, place, anchor } = this;
    this.height = Math.max(height, 1);
    this.top = Math.max(0, place - this.height + 1, Math.min(this.top, place, rows.length - this.height));
    const start = anchor ? rows.findIndex(({ line }) => line === anchor) : place;
    return rows.slice(this.top, this.top + this.height).map((row, offset) => {
      const index = this.top + offset;
      const isSelected = index >= Math.min(start, place) && index <= Math.max(start, place);
      return (isSelected ? cyan("›") : " ") + row.draw();
    });
  }
}

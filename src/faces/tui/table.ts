import { clipEnd } from "../../ground/protocol/clip.ts";
import { plain } from "../../ground/protocol/plain-text.ts";
import { dim, red } from "../cli/output.ts";
import type { Phrase } from "../dashboard/wording.ts";
import type { Column, Row } from "./tabs/tab.ts";
import { fit, inverse, toned } from "./text.ts";

const GAP = "  ";
const MARKS = 2;

/** The widths come from every row, so that scrolling does not move the columns. One that is left out has none. */
function widthsOf(columns: Column[], rows: Row[], width: number): Map<Column, number> {
  const needed = (column: Column): number => {
    const index = columns.indexOf(column);
    return rows.reduce(
      (most, { cells }) => Math.max(most, Bun.stringWidth(cells[index]?.text ?? "")),
      column.title.length,
    );
  };
  const shown = columns.filter(({ from = 0 }) => width >= from);
  const widths = new Map<Column, number>();
  let left = width - MARKS - shown.length * GAP.length;
  let shares = shown.reduce((sum, { share = 0 }) => sum + share, 0);
  for (const column of shown.toSorted((a, b) => Number(!!a.share) - Number(!!b.share))) {
    const { share = 0, width: most = Infinity } = column;
    const offered = share ? Math.floor((Math.max(left, 0) * share) / shares) : most;
    const taken = share && share === shares ? offered : Math.min(offered, needed(column));
    widths.set(column, taken);
    left -= taken;
    shares -= share;
  }
  return widths;
}

/** The header, and then the rows in `shown`. */
export function tableLines(
  columns: Column[],
  rows: Row[],
  shown: Row[],
  selected: Row | undefined,
  width: number,
): string[] {
  const widths = widthsOf(columns, rows, width);
  const line = (cells: Phrase[], coloured: boolean): string =>
    columns
      .flatMap((column, index) => {
        const { text, tone }: Phrase = cells[index] ?? { text: "" };
        const room = widths.get(column);
        if (room === undefined) return [];
        const safe = plain(clipEnd(text, 4 * width));
        return toned(coloured ? tone : undefined, fit(column.right ? safe.padStart(room) : safe, room));
      })
      .join(GAP);
  const titles = columns.map(({ title }) => ({ text: title }));
  return [
    dim(`   ${line(titles, false)}`),
    ...shown.map((row) => {
      const mark = row.needsAttention ? "!" : " ";
      if (row === selected) return inverse(fit(`›${mark} ${line(row.cells, false)}`, width));
      return ` ${red(mark)} ${line(row.cells, true)}`;
    }),
  ];
}

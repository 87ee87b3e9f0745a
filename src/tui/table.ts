import { dim, red } from "../cli/output.ts";
import type { Phrase } from "../dashboard/wording.ts";
import { clipEnd } from "../protocol/clip.ts";
import { plain } from "../protocol/plain-text.ts";
import type { Column, Row } from "./tabs/tab.ts";
import { fit, inverse, toned } from "./text.ts";

const GAP = "  ";
const MARKS = 2;

/** The widths come from every row, so that scrolling does not move the columns. */
function widthsOf(columns: Column[], rows: Row[], width: number): (number | undefined)[] {
  const fixed = columns.map(({ title, width: most = Infinity, share, from = 0 }, index) => {
    if (width < from) return undefined;
    const widest = (): number =>
      rows.reduce((w, { cells }) => Math.max(w, Bun.stringWidth(cells[index]?.text ?? "")), 0);
    return share ? 0 : Math.max(title.length, Math.min(most, widest()));
  });
  const used = fixed.reduce<number>((sum, one) => sum + (one === undefined ? 0 : one + GAP.length), MARKS);
  const shares = columns.reduce((sum, { share = 0 }, index) => sum + (fixed[index] === undefined ? 0 : share), 0);
  const unit = Math.max(width - used, 0) / shares;
  return fixed.map((one, index) => (one === 0 ? Math.floor(unit * (columns[index]?.share ?? 0)) : one));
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
    cells
      .flatMap(({ text, tone }, index) => {
        const room = widths[index];
        if (room === undefined) return [];
        const safe = plain(clipEnd(text, 4 * width));
        return toned(coloured ? tone : undefined, fit(columns[index]?.right ? safe.padStart(room) : safe, room));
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

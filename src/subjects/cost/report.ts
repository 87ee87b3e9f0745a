import type { Reader } from "../../ground/ledger/sql.ts";
import type { Figures } from "../../ground/protocol/methods/cost.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { toUsd } from "../../ground/protocol/money.ts";
import { taskWithId } from "../tasks/row.ts";
import { dayOf } from "./days.ts";
import { ALL_TIME, pricedUsd, type Spend, SUMS, spentIn, TOTAL } from "./totals.ts";

type Row = Spend & { name: string; title?: string };

function figuresOf(spend: Spend): Figures {
  const { calls, estimatedCalls, input, output, cacheRead, cacheWrite, reasoning } = spend;
  return {
    calls,
    costUsd: pricedUsd(spend.nanos, spend.unpricedTokens),
    estimatedUsd: toUsd(spend.estimatedNanos),
    estimatedCalls,
    input,
    output,
    cacheRead,
    cacheWrite,
    reasoning,
    cacheHitRate: cacheRead && cacheRead / (input + cacheRead + cacheWrite),
    unpricedTokens: spend.unpricedTokens,
    subscriptionTokens: spend.subscriptionTokens,
  };
}

const costliestFirst = (a: Row, b: Row): number => b.nanos - a.nanos || b.output - a.output;

/** Reads only the top of each day, however many tasks there are. */
function costliestTasks(reader: Reader, days: Row[], limit: number): Row[] {
  let best: Row[] = [];
  for (const { name: day } of days.toReversed()) {
    const { nanos = -1, output = 0 } = best[limit - 1] ?? {};
    const top = reader.all<Row>(
      `SELECT * FROM spend INDEXED BY spend_by_day
       WHERE kind = 'task' AND day = ? AND (nanos, output) > (?, ?) ORDER BY nanos DESC, output DESC LIMIT ?`,
      day,
      nanos,
      output,
      limit,
    );
    best = [...best, ...top].sort(costliestFirst).slice(0, limit);
  }
  return best.map((row) => ({ ...row, title: taskWithId(reader, row.name)?.title }));
}

export function report(reader: Reader, now: number, params: ParsedParams<"cost.report">): Result<"cost.report"> {
  const { by, limit } = params;
  const from = dayOf(now, 1 - params.days);
  const grouped = (kind: string, key: string): Row[] =>
    reader.all(
      `SELECT ${key} AS name, ${SUMS} FROM spend INDEXED BY spend_by_day WHERE kind = ? AND day >= ? GROUP BY ${key}`,
      kind,
      from,
    );
  const days = grouped("total", "day");
  const rows =
    by === "day"
      ? days
      : by === "task"
        ? costliestTasks(reader, days, limit + 1)
        : grouped(by, "name").sort(costliestFirst);
  const shown = by === "day" ? rows : rows.slice(0, limit);
  return {
    by,
    from,
    to: dayOf(now),
    rows: shown.map((row) => ({ name: row.name, title: row.title, ...figuresOf(row) })),
    more: shown.length < rows.length,
    total: figuresOf(spentIn(reader, TOTAL, [from, ALL_TIME[1]])),
  };
}

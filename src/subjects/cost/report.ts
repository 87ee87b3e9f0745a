import { localTimezone, parseTime } from "../../ground/config/time.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Figures } from "../../ground/protocol/methods/cost.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { toUsd } from "../../ground/protocol/money.ts";
import { totalOf } from "../../ground/protocol/tokens.ts";
import { isoDay } from "../../ground/protocol/wording.ts";
import { taskWithId } from "../tasks/row.ts";
import type { CallRow } from "./calls.ts";
import { dayOf } from "./days.ts";
import type { Payer } from "./payer.ts";
import {
  ALL_TIME,
  accountsOf,
  type Period,
  pricedUsd,
  type Spend,
  SUMS,
  spendOf,
  spentIn,
  sumOfSpend,
  TOTAL,
} from "./totals.ts";

const DAY_MS = 86_400_000;
const LONGEST_STRETCH_MS = 2 * DAY_MS;

type Row = Spend & { name: string };
type Asked = ParsedParams<"cost.report">;
type Found = Pick<Result<"cost.report">, "from" | "to" | "moments"> & { rows: Row[]; total: Spend };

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

/**
 * For a period that ends today. What a task spent in it is at most what it has spent in all. So this walks down each day's list of whole costs,
 * and stops where those fall below the last of the best, however many tasks there are.
 */
function costliestTasks(reader: Reader, [from, to]: Period, limit: number): Row[] {
  const topOf = (day: string, above: Row | undefined, skipped: number): Row[] =>
    reader.all(
      `SELECT * FROM spend INDEXED BY spend_by_day WHERE kind = 'task' AND day = ? AND (nanos, output) > (?, ?)
       ORDER BY nanos DESC, output DESC LIMIT ? OFFSET ?`,
      ...[day, above?.nanos ?? -1, above?.output ?? 0, limit, skipped],
    );
  const dayAfter = (day: string): string | undefined =>
    reader.get<{ day: string }>(
      "SELECT day FROM spend INDEXED BY spend_by_day WHERE kind = 'task' AND day > ? ORDER BY day LIMIT 1",
      day,
    )?.day;
  let best: Row[] = [];
  for (let day: string | undefined = from; day; day = dayAfter(day)) {
    for (let skipped = 0, full = true; full; skipped += limit) {
      const page = topOf(day, best[limit - 1], skipped);
      const within = page.map(({ name }) => ({ name, ...spentIn(reader, { kind: "task_day", name }, [from, to]) }));
      best = [...best, ...within.filter(({ calls }) => calls > 0)].sort(costliestFirst).slice(0, limit);
      full = page.length === limit;
    }
  }
  return best;
}

function inDays(reader: Reader, now: number, { by, days, to: last, limit }: Asked): Found {
  const to = last ?? dayOf(now);
  const from = isoDay(Date.parse(to) - (days - 1) * DAY_MS);
  // Tomorrow's spend is today's from before a move to the west.
  const period: Period = [from, last ?? ALL_TIME[1]];
  const grouped = (kind: string, key: string): Row[] =>
    reader.all(
      `SELECT ${key} AS name, ${SUMS} FROM spend INDEXED BY spend_by_day
       WHERE kind = ? AND day BETWEEN ? AND ? GROUP BY ${key}`,
      ...[kind, ...period],
    );
  const rows =
    by === "task" && last === undefined
      ? costliestTasks(reader, period, limit + 1)
      : by === "day"
        ? grouped("total", "day")
        : grouped(by === "task" ? "task_day" : by, "name");
  return { from, to, rows, total: spentIn(reader, TOTAL, period) };
}

/** Totals are kept by day, so a part of a day is added up from its calls. */
function betweenMoments(reader: Reader, now: number, { by, since: start = now, until: end = now }: Asked): Found {
  const context = { now, timezone: localTimezone(), direction: "past" } as const;
  const [since = now, until = now] = [start, end].map((at) => (typeof at === "number" ? at : parseTime(at, context)));
  if (until < since) throw new ColibriError("INVALID_PARAMS", "until: is before since.");
  if (until - since > LONGEST_STRETCH_MS) {
    throw new ColibriError("INVALID_PARAMS", "since: can cover at most 48 hours. For longer, give days.");
  }
  const calls = reader
    .all<CallRow>("SELECT * FROM calls WHERE at BETWEEN ? AND ? AND day IS NOT NULL", since, until)
    .map(({ at, state, nanos, ...call }) => {
      const payer: Payer = JSON.parse(call.payer);
      const name = by === "day" ? dayOf(at) : accountsOf(payer).find(({ kind }) => kind === by)?.name;
      return { name, ...spendOf(payer, JSON.parse(call.tokens), nanos, state !== "reported") };
    })
    .filter((call) => totalOf(call) > 0);
  const rows = [...Map.groupBy(calls, ({ name }) => name)].flatMap(([name, own]) =>
    name === undefined ? [] : { name, ...sumOfSpend(own) },
  );
  return { from: dayOf(since), to: dayOf(until), moments: { since, until }, rows, total: sumOfSpend(calls) };
}

export function report(reader: Reader, now: number, params: Asked): Result<"cost.report"> {
  const { by, limit, since } = params;
  if (since === undefined ? params.until !== undefined : params.to !== undefined) {
    throw new ColibriError("INVALID_PARAMS", "`until` goes with `since`, and `to` with `days`.");
  }
  const { rows, total, ...period } = (since === undefined ? inDays : betweenMoments)(reader, now, params);
  const shown = by === "day" ? rows : rows.sort(costliestFirst).slice(0, limit);
  const titleOf = (id: string): string | undefined => (by === "task" ? taskWithId(reader, id)?.title : undefined);
  return {
    by,
    ...period,
    rows: shown.map((row) => ({ name: row.name, title: titleOf(row.name), ...figuresOf(row) })),
    more: shown.length < rows.length,
    total: figuresOf(total),
  };
}

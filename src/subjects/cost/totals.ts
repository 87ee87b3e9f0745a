import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { toUsd } from "../../ground/protocol/money.ts";
import { totalOf } from "../../ground/protocol/tokens.ts";
import type { Tokens } from "../../ground/protocol/usage.ts";
import { addCost } from "../tasks/updates.ts";
import { dayOf } from "./days.ts";
import type { Payer } from "./payer.ts";

const DAY_MS = 86_400_000;

const COLUMNS = [
  "calls",
  "input",
  "output",
  "cacheRead",
  "cacheWrite",
  "reasoning",
  "nanos",
  "estimatedCalls",
  "estimatedNanos",
  "unpricedTokens",
  "subscriptionTokens",
] as const;

/** What one call, or many, add up to. */
export type Spend = Record<(typeof COLUMNS)[number], number>;

/** One line of the `spend` table. */
export interface Account {
  kind: "total" | "agent" | "model" | "repo" | "task" | "task_day" | "family";
  name: string;
}

export const TOTAL: Account = { kind: "total", name: "" };
export const SUMS: string = COLUMNS.map((column) => `coalesce(sum(${column}), 0) AS ${column}`).join(", ");

const ADD = `INSERT INTO spend VALUES ($kind, $name, $day, ${COLUMNS.map((column) => `$${column}`)})
  ON CONFLICT DO UPDATE SET ${COLUMNS.map((column) => `${column} = ${column} + excluded.${column}`)}`;

export function accountsOf({ agent, model, repo = "", family, tryAt }: Payer): Account[] {
  return [
    TOTAL,
    { kind: "agent", name: agent },
    { kind: "model", name: model },
    { kind: "repo", name: repo },
    ...(tryAt ? [tryAt] : family.slice(0, 1)).flatMap((name): Account[] => [
      { kind: "task", name },
      { kind: "task_day", name },
    ]),
    ...family.map((name): Account => ({ kind: "family", name })),
  ];
}

export function spendOf({ billing }: Payer, tokens: Tokens, nanos: number | null, estimated = false): Spend {
  return {
    ...tokens,
    calls: 1,
    nanos: nanos ?? 0,
    estimatedCalls: Number(estimated),
    estimatedNanos: estimated ? (nanos ?? 0) : 0,
    unpricedTokens: billing === "unpriced" && nanos === null ? totalOf(tokens) : 0,
    subscriptionTokens: billing === "subscription" ? totalOf(tokens) : 0,
  };
}

export const sumOfSpend = (spends: Spend[]): Spend =>
  Object.fromEntries(COLUMNS.map((column) => [column, spends.reduce((sum, one) => sum + one[column], 0)])) as Spend;

export const negated = (spend: Spend): Spend =>
  Object.fromEntries(COLUMNS.map((column) => [column, -spend[column]])) as Spend;

/** Adds to every total that a payer's calls are part of. */
export function addSpend(tx: Tx, payer: Payer, day: string, spend: Spend): void {
  for (const { kind, name } of accountsOf(payer)) {
    // These have one line, dated by its last change. Late figures for an earlier day must not take that date back.
    const isLifelong = kind === "task" || kind === "family";
    const dated = isLifelong ? dayOf(tx.now) : day;
    if (isLifelong) tx.run("UPDATE spend SET day = ?3 WHERE kind = ?1 AND name = ?2 AND day != ?3", kind, name, dated);
    tx.run(ADD, { ...spend, kind, name, day: dated });
  }
  const last = runningTotalBefore(tx, Number.MAX_SAFE_INTEGER);
  // Totals from a clock that was far ahead would take in all spend until that day came.
  const isAhead = last.at > tx.now + DAY_MS;
  if (isAhead) tx.run("DELETE FROM running_totals WHERE at > ?", tx.now);
  tx.run(
    "REPLACE INTO running_totals VALUES (?, ?, ?, ?, ?)",
    isAhead ? tx.now : Math.max(tx.now, last.at),
    last.calls + spend.calls,
    last.nanos + spend.nanos,
    last.tokens + totalOf(spend),
    last.unpricedTokens + spend.unpricedTokens,
  );
  const [task] = payer.family;
  if (task !== undefined) addCost(tx, task, spend.nanos, spend.unpricedTokens > 0);
}

/** The first and the last day that count. */
export type Period = readonly [from: string, to: string];

export const ALL_TIME: Period = ["", "~"];

export function spentIn(reader: Reader, { kind, name }: Account, period: Period): Spend {
  const sql = `SELECT ${SUMS} FROM spend WHERE kind = ? AND name = ? AND day BETWEEN ? AND ?`;
  return reader.get(sql, kind, name, ...period) as Spend;
}

type RunningTotal = Record<"at" | "calls" | "nanos" | "tokens" | "unpricedTokens", number>;

function runningTotalBefore(reader: Reader, at: number): RunningTotal {
  const found = reader.get<RunningTotal>("SELECT * FROM running_totals WHERE at < ? ORDER BY at DESC LIMIT 1", at);
  return found ?? { at: 0, calls: 0, nanos: 0, tokens: 0, unpricedTokens: 0 };
}

interface SpendSince {
  calls: number;
  /** Leaves out `unpricedTokens`, and is null when there is nothing else. */
  costUsd: number | null;
  tokens: number;
  unpricedTokens: number;
}

export const pricedUsd = (nanos: number, unpricedTokens: number): number | null =>
  nanos === 0 && unpricedTokens > 0 ? null : toUsd(nanos);

/** All that has been booked since a moment. It costs two index seeks. */
export function spendSince(reader: Reader, at: number): SpendSince {
  const then = runningTotalBefore(reader, at);
  const now = runningTotalBefore(reader, Number.MAX_SAFE_INTEGER);
  const unpricedTokens = now.unpricedTokens - then.unpricedTokens;
  const costUsd = pricedUsd(now.nanos - then.nanos, unpricedTokens);
  return { calls: now.calls - then.calls, costUsd, tokens: now.tokens - then.tokens, unpricedTokens };
}

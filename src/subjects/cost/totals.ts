import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { toUsd } from "../../ground/protocol/money.ts";
import { totalOf } from "../../ground/protocol/tokens.ts";
import type { Tokens } from "../../ground/protocol/usage.ts";
import type { Payer } from "./payer.ts";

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
  kind: "total" | "agent" | "model" | "repo" | "task" | "family";
  name: string;
}

export const TOTAL: Account = { kind: "total", name: "" };
export const SUMS: string = COLUMNS.map((column) => `coalesce(sum(${column}), 0) AS ${column}`).join(", ");

const ADD = `INSERT INTO spend VALUES ($kind, $name, $day, ${COLUMNS.map((column) => `$${column}`)})
  ON CONFLICT DO UPDATE SET ${COLUMNS.map((column) => `${column} = ${column} + excluded.${column}`)}`;

export function accountsOf({ agent, model, repo = "", family }: Payer): Account[] {
  return [
    TOTAL,
    { kind: "agent", name: agent },
    { kind: "model", name: model },
    { kind: "repo", name: repo },
    ...family.slice(0, 1).map((name): Account => ({ kind: "task", name })),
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
    unpricedTokens: billing === "unpriced" ? totalOf(tokens) : 0,
    subscriptionTokens: billing === "subscription" ? totalOf(tokens) : 0,
  };
}

export const negated = (spend: Spend): Spend =>
  Object.fromEntries(COLUMNS.map((column) => [column, -spend[column]])) as Spend;

/** Adds to every total that a payer's calls are part of. */
export function addSpend(tx: Tx, payer: Payer, day: string, spend: Spend): void {
  for (const { kind, name } of accountsOf(payer)) {
    if (kind === "task" || kind === "family") {
      tx.run("UPDATE spend SET day = ?3 WHERE kind = ?1 AND name = ?2 AND day != ?3", kind, name, day);
    }
    tx.run(ADD, { ...spend, kind, name, day });
  }
  const last = runningTotalBefore(tx, Number.MAX_SAFE_INTEGER);
  tx.run(
    "REPLACE INTO running_totals VALUES (?, ?, ?, ?, ?)",
    Math.max(tx.now, last.at),
    last.calls + spend.calls,
    last.nanos + spend.nanos,
    last.tokens + totalOf(spend),
    last.unpricedTokens + spend.unpricedTokens,
  );
  const [task] = payer.family;
  if (task === undefined) return;
  tx.run(
    "UPDATE tasks SET cost_nanos = cost_nanos + ?, unpriced = unpriced OR ? WHERE id = ?",
    spend.nanos,
    spend.unpricedTokens > 0,
    task,
  );
}

/** What an account has been booked from a day on. */
export function spentFrom(reader: Reader, { kind, name }: Account, day: string): Spend {
  return reader.get(`SELECT ${SUMS} FROM spend WHERE kind = ? AND name = ? AND day >= ?`, kind, name, day) as Spend;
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

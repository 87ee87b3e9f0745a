import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { NO_TOKENS, totalOf } from "../../ground/protocol/tokens.ts";
import type { Tokens, Usage } from "../../ground/protocol/usage.ts";
import { amountOf, bookedAgainst, capsOn, describeCap, spentText } from "./caps.ts";
import type { Cost } from "./cost.ts";
import { dayOf } from "./days.ts";
import type { Billed, Payer } from "./payer.ts";
import { type Pricer, worstCost } from "./prices.ts";
import { addSpend, negated, type Spend, spendOf } from "./totals.ts";

export interface CallRow {
  id: string;
  attempt: string | null;
  payer: string;
  at: number;
  state: "reserved" | "reported" | "estimated" | "abandoned";
  day: string | null;
  tokens: string;
  nanos: number | null;
}

/** A call that is yet to go out. Its token counts are upper bounds. */
export interface CallRequest extends Billed {
  id: string;
  attempt: string | null;
  inputTokens: number;
  outputTokens: number;
}

/** A call in flight, at its worst case. */
export interface OpenCall {
  attempt: string | null;
  payer: Payer;
  worst: Spend;
}

export const callById = (reader: Reader, id: string): CallRow | undefined =>
  reader.get("SELECT * FROM calls WHERE id = ?", id);

export function openCalls(reader: Reader): OpenCall[] {
  return reader
    .all<CallRow>("SELECT attempt, payer, tokens, nanos FROM calls INDEXED BY calls_reserved WHERE state = 'reserved'")
    .map((call) => {
      const payer: Payer = JSON.parse(call.payer);
      return { attempt: call.attempt, payer, worst: spendOf(payer, JSON.parse(call.tokens), call.nanos) };
    });
}

export function reserve(tx: Tx, { id, attempt, payer, pricer, inputTokens, outputTokens }: CallRequest): OpenCall {
  const tokens = { ...NO_TOKENS, input: inputTokens, output: outputTokens };
  const nanos = pricer ? worstCost(pricer, inputTokens, outputTokens) : null;
  tx.run(
    "INSERT INTO calls (id, attempt, payer, at, state, tokens, nanos) VALUES (?, ?, ?, ?, 'reserved', ?, ?)",
    id,
    attempt,
    JSON.stringify(payer),
    tx.now,
    JSON.stringify(tokens),
    nanos,
  );
  return { attempt, payer, worst: spendOf(payer, tokens, nanos) };
}

/** Alerts when a booking takes a cap past its warning level or its limit. A task's default budget is no news. */
function alertOnCrossing(cost: Cost, tx: Tx, payer: Payer, spend: Spend): void {
  const { warn_at } = cost.tasks.config.current.budget;
  for (const cap of capsOn(cost, payer)) {
    if (cap.isDefault && cap.account.kind === "family") continue;
    const after = bookedAgainst(tx, cap);
    const crosses = (level: number): boolean => after >= level && after - amountOf(cap, spend) < level;
    if (crosses(cap.limit)) {
      tx.emit("alert", { topic: "budget", text: spentText(cap) });
    } else if (crosses(cap.limit * warn_at)) {
      const text = `The ${describeCap(cap)} is ${Math.floor((100 * after) / cap.limit)}% spent.`;
      tx.emit("alert", { topic: "budget", text });
    }
  }
}

function book(cost: Cost, tx: Tx, call: CallRow, state: CallRow["state"], tokens: Tokens, nanos: number | null): void {
  const payer: Payer = JSON.parse(call.payer);
  const day = call.day ?? dayOf(tx.now);
  tx.run(
    "UPDATE calls SET state = ?, day = ?, tokens = ?, nanos = ? WHERE id = ?",
    state,
    day,
    JSON.stringify(tokens),
    nanos,
    call.id,
  );
  const correcting = call.state === "abandoned";
  if (correcting) addSpend(tx, payer, day, negated(spendOf(payer, JSON.parse(call.tokens), call.nanos, true)));
  if (totalOf(tokens) === 0) return;
  const spend = spendOf(payer, tokens, nanos, state !== "reported");
  addSpend(tx, payer, day, spend);
  if (!correcting) alertOnCrossing(cost, tx, payer, spend);
}

/** Books what a call used, once. If its price has been taken out of the config since, its reservation stands. */
export function settle(cost: Cost, tx: Tx, call: CallRow, usage: Omit<Usage, "callId">, pricer?: Pricer): void {
  if (call.state !== "reserved" && call.state !== "abandoned") return;
  const nanos = call.nanos === null ? null : (pricer?.(usage.tokens) ?? call.nanos);
  book(cost, tx, call, usage.estimated ? "estimated" : "reported", usage.tokens, nanos);
}

/** Books the worst case of each call that nobody is left to settle: an attempt's, or with null, the daemon's own. */
export function abandon(cost: Cost, tx: Tx, attempt: string | null): void {
  for (const call of tx.all<CallRow>("SELECT * FROM calls WHERE state = 'reserved' AND attempt IS ?", attempt)) {
    book(cost, tx, call, "abandoned", JSON.parse(call.tokens), call.nanos);
  }
}

/** Records that a meter gave up on a call before it was admitted, so that it cannot be admitted afterwards. */
export function withdraw(tx: Tx, id: string, attempt: string): void {
  tx.run(
    "INSERT INTO calls (id, attempt, payer, at, state, tokens) VALUES (?, ?, 'null', ?, 'reported', ?)",
    id,
    attempt,
    tx.now,
    JSON.stringify(NO_TOKENS),
  );
}

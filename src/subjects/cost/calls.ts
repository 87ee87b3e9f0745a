import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { NO_TOKENS, totalOf } from "../../ground/protocol/tokens.ts";
import type { CallSize, Tokens, Use } from "../../ground/protocol/usage.ts";
import { amountOf, bookedAgainst, capsOn, describeCap, spentText } from "./caps.ts";
import type { Cost } from "./cost.ts";
import { dayOf } from "./days.ts";
import type { Billed, Payer } from "./payer.ts";
import { billFor, type ModelOffer, tariffOf } from "./tariff.ts";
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
  /** What to book if the call is lost. Null stands for its worst case. */
  known_tokens: string | null;
  known_nanos: number | null;
}

/** A call that is yet to go out. */
export interface CallRequest extends Billed, CallSize {
  id: string;
  attempt: string | null;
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

function setKnown(
  cost: Cost,
  tx: Tx,
  { id, at }: Pick<CallRow, "id" | "at">,
  offer: ModelOffer | undefined,
  tokens: Tokens,
): void {
  const nanos = offer && billFor(cost, offer, { tokens, estimated: true }, at)?.nanos;
  tx.run("UPDATE calls SET known_tokens = ?, known_nanos = ? WHERE id = ?", JSON.stringify(tokens), nanos ?? null, id);
}

export function reserve(cost: Cost, tx: Tx, request: CallRequest): OpenCall {
  const { id, attempt, payer, offer, expected } = request;
  const tokens = { ...NO_TOKENS, input: request.inputTokens, output: request.outputTokens };
  const nanos = (offer && tariffOf(cost, offer)?.worstOf(request, tx.now)) ?? null;
  tx.run(
    "INSERT INTO calls (id, attempt, payer, at, state, tokens, nanos) VALUES (?, ?, ?, ?, 'reserved', ?, ?)",
    id,
    attempt,
    JSON.stringify(payer),
    tx.now,
    JSON.stringify(tokens),
    nanos,
  );
  if (expected) setKnown(cost, tx, { id, at: tx.now }, offer, expected);
  return { attempt, payer, worst: spendOf(payer, tokens, nanos) };
}

/** Takes in the figures of a call in flight. Once its input is final, its worst case is that and the longest output. */
export function advance(
  cost: Cost,
  tx: Tx,
  call: CallRow,
  offer: ModelOffer | undefined,
  tokens: Tokens,
  inputIsFinal: boolean,
): void {
  setKnown(cost, tx, call, offer, tokens);
  if (!inputIsFinal) return;
  const worst = { ...tokens, output: (JSON.parse(call.tokens) as Tokens).output };
  const nanos = offer && billFor(cost, offer, { tokens: worst, estimated: true }, call.at)?.nanos;
  tx.run("UPDATE calls SET tokens = ?, nanos = ? WHERE id = ?", JSON.stringify(worst), nanos ?? call.nanos, call.id);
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

function book(
  cost: Cost,
  tx: Tx,
  call: CallRow,
  state: CallRow["state"],
  tokens: Tokens,
  nanos: number | null,
  actual?: Payer,
): void {
  const expected: Payer = JSON.parse(call.payer);
  const payer = actual ?? expected;
  const day = call.day ?? dayOf(tx.now);
  tx.run(
    "UPDATE calls SET payer = ?, state = ?, day = ?, tokens = ?, nanos = ? WHERE id = ?",
    JSON.stringify(payer),
    state,
    day,
    JSON.stringify(tokens),
    nanos,
    call.id,
  );
  const correcting = call.state === "abandoned";
  if (correcting) addSpend(tx, expected, day, negated(spendOf(expected, JSON.parse(call.tokens), call.nanos, true)));
  if (totalOf(tokens) === 0) return;
  const spend = spendOf(payer, tokens, nanos, state !== "reported");
  addSpend(tx, payer, day, spend);
  if (!correcting) alertOnCrossing(cost, tx, payer, spend);
}

/**
 * Books what a call used, once. If its price has been taken out of the config since, its reservation stands. `actual` is
 * for a call whose reply said how it is billed.
 */
export function settle(
  cost: Cost,
  tx: Tx,
  call: CallRow,
  use: Use,
  offer: ModelOffer | undefined,
  actual?: Payer,
): void {
  if (call.state !== "reserved" && call.state !== "abandoned") return;
  const reserved = offer ? call.nanos : null;
  const { nanos, estimated } = (offer && billFor(cost, offer, use, call.at)) ?? { ...use, nanos: reserved };
  book(cost, tx, call, estimated ? "estimated" : "reported", use.tokens, nanos, actual);
}

/** Books what is known of each call that nobody is left to settle: an attempt's, or with null, the daemon's own. */
export function abandon(cost: Cost, tx: Tx, attempt: string | null): void {
  for (const call of tx.all<CallRow>("SELECT * FROM calls WHERE state = 'reserved' AND attempt IS ?", attempt)) {
    book(cost, tx, call, "abandoned", JSON.parse(call.known_tokens ?? call.tokens), call.known_nanos ?? call.nanos);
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

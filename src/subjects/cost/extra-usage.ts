// Once a subscription's allowance is spent, its provider may go on at API prices. Only a reply tells which is the case.
import type { Tx } from "../../ground/ledger/ledger.ts";
import { marksUnder, readMark, setMark } from "../../ground/ledger/marks.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { PlanUsage } from "../../ground/protocol/usage.ts";
import type { ProviderRoute } from "./pauses.ts";

/** The shortest of Anthropic's usage windows, for a reply that names no reset. */
const WINDOW_MS = 5 * 3_600_000;

const markOf = ({ provider, model }: ProviderRoute): `extra ${string}` => `extra ${provider} ${model}`;

/** Whether a subscription's next call to this model is expected to cost money. */
export const isOnExtraUsage = (reader: Reader, route: ProviderRoute, now: number): boolean =>
  (readMark(reader, markOf(route)) ?? 0) > now;

/** When each allowance that is spent comes back. */
export const allowanceResets = (reader: Reader): number[] => marksUnder(reader, "extra ");

/** `wasExpected` is whether the call was admitted as extra usage. One from before that began says nothing of its end. */
export function notePlan(tx: Tx, route: ProviderRoute, { extra, resetsAt = 0 }: PlanUsage, wasExpected: boolean): void {
  if (extra) setMark(tx, markOf(route), resetsAt > tx.now ? resetsAt : tx.now + WINDOW_MS);
  else if (wasExpected) setMark(tx, markOf(route), undefined);
}

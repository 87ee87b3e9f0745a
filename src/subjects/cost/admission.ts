import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Why } from "../tasks/states.ts";
import { type CallRequest, callById, type OpenCall, openCalls, reserve } from "./calls.ts";
import { amountOf, bookedAgainst, type Cap, capsOn, objectionOf } from "./caps.ts";
import type { Cost } from "./cost.ts";
import { accountsOf } from "./totals.ts";

/** What becomes of a call for now: it goes out, it waits, perhaps for room under a cap, or it is refused. */
export type CallAnswer = "go" | { waitUnder?: Cap } | Why;

/** The side of admission that depends on who is calling. */
interface Applicant {
  /** The call as things stand, since a price may be added while it waits. */
  request(tx: Tx): CallRequest;
  /** Has the last word on what the caps said, and acts on it. */
  review?(tx: Tx, verdict: CallAnswer, open: OpenCall[]): CallAnswer;
}

export interface Waiter extends Applicant {
  resolve(refusal: Why | undefined): void;
  reject(error: unknown): void;
}

function worstInFlight(cap: Cap, open: OpenCall[]): number {
  const counts = ({ payer }: OpenCall): boolean =>
    accountsOf(payer).some(({ kind, name }) => kind === cap.account.kind && name === cap.account.name);
  return open.filter(counts).reduce((sum, { worst }) => sum + amountOf(cap, worst), 0);
}

/**
 * A call goes out while booked spend and the worst case of the other calls in flight are under every cap. So the
 * last call admitted is the only one that can cross a cap.
 */
function weigh(cost: Cost, tx: Tx, { payer }: CallRequest, open: OpenCall[], full: Set<string>): CallAnswer {
  const caps = capsOn(cost, payer);
  const objection = objectionOf(cost, payer, caps);
  if (objection) return objection;
  const keyOf = ({ name, unit }: Cap): string => `${unit} ${name}`;
  const crowded =
    caps.find((cap) => full.has(keyOf(cap))) ??
    caps.find((cap) => bookedAgainst(tx, cap) + worstInFlight(cap, open) >= cap.limit);
  if (crowded) full.add(keyOf(crowded));
  return crowded ? { waitUnder: crowded } : "go";
}

function pass(cost: Cost, tx: Tx): void {
  const open = openCalls(tx);
  const full = new Set<string>();
  for (const waiter of cost.waiters) {
    const request = waiter.request(tx);
    // A runner asks again after a restart, and may have been admitted before it.
    const known = callById(tx, request.id) !== undefined;
    const byCaps = known ? "go" : weigh(cost, tx, request, open, full);
    const verdict = (!known && waiter.review?.(tx, byCaps, open)) || byCaps;
    if (verdict !== "go" && !("reason" in verdict)) continue;
    if (verdict === "go" && !known) open.push(reserve(cost, tx, request));
    cost.waiters.delete(waiter);
    tx.afterCommit(() => waiter.resolve(verdict === "go" ? undefined : verdict));
  }
}

/** Looks at the waiting calls again. Requests in one turn share a pass, and so a commit. */
export function admitSoon(cost: Cost): void {
  if (cost.passQueued || cost.waiters.size === 0) return;
  cost.passQueued = true;
  let weighed: Waiter[] | undefined;
  cost.tasks.ledger
    .write((tx) => {
      cost.passQueued = false;
      weighed = [...cost.waiters];
      pass(cost, tx);
    })
    .catch((error: unknown) => {
      cost.passQueued &&= weighed !== undefined;
      for (const waiter of weighed ?? [...cost.waiters]) {
        cost.waiters.delete(waiter);
        waiter.reject(error);
      }
    });
}

/** Resolves once the call's reservation is on disk, or with why it may not be made. Rejects if `signal` aborts first. */
export function admit(cost: Cost, applicant: Applicant, signal: AbortSignal): Promise<Why | undefined> {
  signal.throwIfAborted();
  const { promise, resolve, reject } = Promise.withResolvers<Why | undefined>();
  const waiter: Waiter = { ...applicant, resolve, reject };
  const leave = (): void => {
    if (cost.waiters.delete(waiter)) reject(signal.reason);
  };
  signal.addEventListener("abort", leave);
  cost.waiters.add(waiter);
  admitSoon(cost);
  return promise.finally(() => signal.removeEventListener("abort", leave));
}

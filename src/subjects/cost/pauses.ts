import { backoffMs } from "../../ground/host/backoff.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Fault } from "../../ground/protocol/usage.ts";
import type { Why } from "../tasks/states.ts";
import { localTime } from "./days.ts";

const FIRST_DELAY_MS = 1000;
const LASTING_DELAY_MS = 60_000;
const LONGEST_DELAY_MS = 5 * 60_000;
/** Past the longest window that a provider has, a stated reset is taken for a mistake. */
const LONGEST_RESET_MS = 32 * 86_400_000;
/** Agents wait out a pause this short with their processes up. */
const BRIEF_MS = 30_000;
/** A pause is history once its provider has worked for this long. */
const CALM_MS = 10 * 60_000;

/**
 * Nothing goes to the provider before `until`. From then, one call may be in flight as the probe, and each success
 * makes room for one more, so traffic doubles with every round trip.
 */
export interface Pause extends Why {
  provider: string;
  since: number;
  until: number;
  failures: number;
  successes: number;
}

export function pauseOf(reader: Reader, provider: string | undefined, now: number): Pause | undefined {
  const pause = reader.get<Pause>("SELECT * FROM pauses WHERE provider = ?", provider ?? "");
  return pause && (pause.successes === 0 || now < pause.until + CALM_MS) ? pause : undefined;
}

/** The providers that have not worked since they were paused. */
export const standingPauses = (reader: Reader): Pause[] => reader.all("SELECT * FROM pauses WHERE successes = 0");

export const isBrief = ({ since, until }: Pause): boolean => until - since <= BRIEF_MS;

export const roomIn = (pause: Pause, now: number): number => (now < pause.until ? 0 : pause.successes + 1);

export function whyPaused({ provider, reason, detail, until, successes }: Pause): Why {
  if (successes > 0) return { reason, detail: `Provider ${provider} is back, and work is resuming gradually.` };
  return { reason, detail: `Provider ${provider} is paused until ${localTime(until)}: ${detail}` };
}

/** Pauses a provider for a call that was admitted at `calledAt`, and gives the pause that now stands. */
export function recordFault(tx: Tx, provider: string, fault: Fault, calledAt: number): Pause {
  const last = pauseOf(tx, provider, tx.now);
  const standing = last?.successes === 0 ? last : undefined;
  const stated = fault.retryAt !== undefined && fault.retryAt > tx.now && fault.retryAt < tx.now + LONGEST_RESET_MS;
  // The calls that were already in flight fail together, and say nothing new unless they name a later reset.
  if (standing && calledAt < standing.until && !(stated && (fault.retryAt ?? 0) > standing.until)) return standing;

  const failures = standing ? standing.failures + 1 : 0;
  const delay = backoffMs(failures, fault.lasting ? LASTING_DELAY_MS : FIRST_DELAY_MS, LONGEST_DELAY_MS);
  const until = Math.ceil((stated && fault.retryAt) || tx.now + delay);
  const { reason, detail } = fault;
  const pause: Pause = { provider, reason, detail, since: standing?.since ?? tx.now, until, failures, successes: 0 };
  tx.run("REPLACE INTO pauses VALUES ($provider, $reason, $detail, $since, $until, $failures, $successes)", pause);
  // A provider that keeps touching its rate limit is one piece of news.
  const isNews = !last || (standing ? standing.reason !== reason : !isBrief(pause));
  if (isNews) tx.emit("alert", { topic: reason, text: whyPaused(pause).detail });
  return pause;
}

/** Gives whether the call made room for more. */
export function recordSuccess(tx: Tx, provider: string, calledAt: number): boolean {
  const pause = pauseOf(tx, provider, tx.now);
  if (!pause || calledAt < pause.until) return false;
  tx.run("UPDATE pauses SET successes = successes + 1 WHERE provider = ?", provider);
  if (pause.successes === 0 && !isBrief(pause)) {
    tx.emit("alert", { topic: pause.reason, text: `Provider ${provider} works again.` });
  }
  return true;
}

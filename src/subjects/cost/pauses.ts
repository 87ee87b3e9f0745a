import { backoffMs } from "../../ground/host/backoff.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Fault } from "../../ground/protocol/usage.ts";
import type { Why } from "../tasks/states.ts";
import { localTime } from "./days.ts";

const FIRST_DELAY_MS = 1000;
const LASTING_DELAY_MS = 60_000;
export const LONGEST_DELAY_MS: number = 5 * 60_000;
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
export interface ProviderPause extends Pick<Fault, "reason" | "detail"> {
  provider: string;
  /** Empty when the whole provider is paused. */
  model: string;
  since: number;
  until: number;
  failures: number;
  successes: number;
}

/** Where a call goes. */
export interface ProviderRoute {
  provider?: string;
  model: string;
}

export const covers = (pause: ProviderPause, { provider, model }: ProviderRoute): boolean =>
  pause.provider === provider && (pause.model === "" || pause.model === model);

/** The pauses of a provider and of its model that are not yet history. */
function pausesOn(reader: Reader, { provider = "", model }: ProviderRoute, now: number): ProviderPause[] {
  return reader
    .all<ProviderPause>("SELECT * FROM provider_pauses WHERE provider = ? AND model IN ('', ?)", provider, model)
    .filter(({ successes, until }) => successes === 0 || now < until + CALM_MS);
}

/** The pause that holds a route's calls back most. */
export function pauseOn(reader: Reader, route: ProviderRoute, now: number): ProviderPause | undefined {
  return pausesOn(reader, route, now).sort((a, b) => roomIn(a, now) - roomIn(b, now) || b.until - a.until)[0];
}

/** The providers and models that have not worked since they were paused. */
export const standingPauses = (reader: Reader): ProviderPause[] =>
  reader.all("SELECT * FROM provider_pauses WHERE successes = 0");

const nameOf = ({ provider, model }: ProviderPause): string =>
  model ? `${model} at ${provider}` : `Provider ${provider}`;

export const isBrief = ({ since, until }: ProviderPause): boolean => until - since <= BRIEF_MS;

export const roomIn = (pause: ProviderPause, now: number): number => (now < pause.until ? 0 : pause.successes + 1);

export function whyPaused(pause: ProviderPause): Why {
  const { reason, detail, until, successes } = pause;
  if (successes > 0) return { reason, detail: `${nameOf(pause)} is back, and work is resuming gradually.` };
  return { reason, detail: `${nameOf(pause)} is paused until ${localTime(until)}: ${detail}` };
}

/** Pauses a provider, or its model, for a call that was admitted at `calledAt`, and gives the pause that now stands. */
export function recordFault(tx: Tx, route: ProviderRoute, fault: Fault, calledAt: number): ProviderPause {
  const { provider = "" } = route;
  const model = fault.ofModel ? route.model : "";
  const last = pausesOn(tx, route, tx.now).find((pause) => pause.model === model);
  const standing = last?.successes === 0 ? last : undefined;
  const stated = fault.retryAt !== undefined && fault.retryAt > tx.now && fault.retryAt < tx.now + LONGEST_RESET_MS;
  // The calls that were already in flight fail together, and say nothing new unless they name a later reset.
  if (standing && calledAt < standing.until && !(stated && (fault.retryAt ?? 0) > standing.until)) return standing;

  const failures = standing ? standing.failures + 1 : 0;
  const delay = backoffMs(failures, fault.lasting ? LASTING_DELAY_MS : FIRST_DELAY_MS, LONGEST_DELAY_MS);
  const until = Math.ceil((stated && fault.retryAt) || tx.now + delay);
  const { reason, detail } = fault;
  const pause: ProviderPause = {
    provider,
    model,
    reason,
    detail,
    since: standing?.since ?? tx.now,
    until,
    failures,
    successes: 0,
  };
  tx.run(
    "REPLACE INTO provider_pauses VALUES ($provider, $model, $reason, $detail, $since, $until, $failures, $successes)",
    pause,
  );
  // A provider that keeps touching its rate limit is one piece of news.
  const isNews = !last || (standing ? standing.reason !== reason : !isBrief(pause));
  if (isNews) tx.emit("alert", { topic: reason, text: whyPaused(pause).detail });
  return pause;
}

/** Gives whether the call made room for more. */
export function recordSuccess(tx: Tx, route: ProviderRoute, calledAt: number): boolean {
  const probed = pausesOn(tx, route, tx.now).filter(({ until }) => calledAt >= until);
  for (const pause of probed) {
    tx.run("UPDATE provider_pauses SET successes = successes + 1 WHERE provider = $provider AND model = $model", pause);
    if (pause.successes === 0 && !isBrief(pause)) {
      tx.emit("alert", { topic: pause.reason, text: `${nameOf(pause)} works again.` });
    }
  }
  return probed.length > 0;
}

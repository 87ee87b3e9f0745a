import type { Reader } from "../../../ground/ledger/sql.ts";
import { threadOf } from "../text/hits.ts";
import type { Lead } from "./store.ts";

/** How many leads a store is asked for. Most of them only show what an ordinary score is for this query. */
export const LEADS = 200;
/** What closeness adds to a text score: the record's own, the best of those `NEARBY`, and the best in its thread. */
const WEIGHTS = { own: 0.7, nearby: 0.35, inThread: 0.35 };
/** These include the record itself, so it loses nothing by its neighbours, or by having none. */
const NEARBY = [-2, -1, 0, 1, 2];

/** Each model has a scale of its own, so scores are put in standard deviations from their mean. */
export function standardised(scores: number[]): number[] {
  const mean = scores.reduce((sum, score) => sum + score, 0) / scores.length;
  const deviation = Math.sqrt(scores.reduce((sum, score) => sum + (score - mean) ** 2, 0) / scores.length);
  return scores.map((score) => (deviation > 1e-9 ? (score - mean) / deviation : 0));
}

/** What one store makes of a query. */
export interface Meaning {
  /** The places of its leads, best first. */
  places: number[];
  /** The place of the lead that is closest by itself. */
  closest?: number;
  /** What it adds to the text score of the record at any place. */
  worth(place: number): number;
}

/** Leads that are forgotten, superseded or out of scope are dropped first, so they do not even move the others. */
export function meaningOf(ledger: Reader, leads: Lead[], scopes: string[] | undefined): Meaning {
  const scores = new Map(leads.map(({ id, score }) => [id, score]));
  const rows = ledger
    .all<{ id: string; scope: string; place: number }>(
      "SELECT id, scope, place FROM memories WHERE id IN (SELECT value FROM json_each(?)) AND superseded_by IS NULL",
      JSON.stringify([...scores.keys()]),
    )
    .filter(({ scope }) => !scopes || scopes.includes(scope));
  const standard = standardised(rows.map(({ id }) => scores.get(id) ?? 0));
  const closeness = new Map(rows.map(({ place }, at) => [place, standard[at] ?? 0]));
  const least = Math.min(0, ...standard);
  const ofThreads = new Map<number, number>();
  for (const [place, value] of closeness) {
    ofThreads.set(threadOf(place), Math.max(value, ofThreads.get(threadOf(place)) ?? least));
  }
  const own = (place: number): number => closeness.get(place) ?? least;
  // A record that stands far out is hardly likelier to be the answer than one that stands out, so asinh flattens it.
  const worth = (place: number): number =>
    WEIGHTS.own * Math.asinh(own(place)) +
    WEIGHTS.nearby * Math.max(...NEARBY.map((step) => own(place + step))) +
    WEIGHTS.inThread * (ofThreads.get(threadOf(place)) ?? least);
  const bestBy = (score: (place: number) => number): number[] =>
    [...closeness.keys()].sort((a, b) => score(b) - score(a));
  return { places: bestBy(worth), closest: bestBy(own)[0], worth };
}

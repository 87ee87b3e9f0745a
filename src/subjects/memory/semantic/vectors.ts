import { setImmediate } from "node:timers/promises";
import type { Lead } from "./store.ts";

/** A lead loses this share of its mean cosine with so many of the other leads, those most like it. */
const CROWDING = { share: 0.25, among: 10 };

export interface VectorLead extends Lead {
  vector: Int8Array;
}

/** Only a vector's direction matters, so its largest part is scaled to fill a byte. */
export function quantise(vector: number[]): Int8Array {
  const largest = vector.reduce((most, part) => Math.max(most, Math.abs(part)), Number.MIN_VALUE);
  return Int8Array.from(vector, (part) => Math.round((part / largest) * 127));
}

function product(one: Int8Array, other: Int8Array): number {
  let sum = 0;
  for (let at = 0; at < one.length; at++) sum += (one[at] as number) * (other[at] ?? 0);
  return sum;
}

/** Gives the cosine of a stored vector with this one. It runs on every record, so it takes one pass and copies nothing. */
export function cosineWith(one: Int8Array): (bytes: Uint8Array) => number {
  const ownSquares = product(one, one);
  return (bytes) => {
    let sum = 0;
    let squares = 0;
    for (let at = 0; at < one.length; at++) {
      const part = ((bytes[at] as number) << 24) >> 24;
      sum += part * (one[at] as number);
      squares += part * part;
    }
    return sum / Math.sqrt(ownSquares * squares);
  };
}

/** Marks down the leads that are like many others. A bland text, such as a word of thanks, is close to every query. */
export async function lessCrowding(leads: VectorLead[], signal: AbortSignal): Promise<Lead[]> {
  const all = leads.map((lead) => ({ ...lead, squares: product(lead.vector, lead.vector), cosines: [] as number[] }));
  for (const [at, one] of all.entries()) {
    for (const other of all.slice(0, at)) {
      const cosine = product(one.vector, other.vector) / Math.sqrt(one.squares * other.squares);
      one.cosines.push(cosine);
      other.cosines.push(cosine);
    }
    await setImmediate(undefined, { signal });
  }
  return all.map(({ id, score, cosines }) => {
    const nearest = Float64Array.from(cosines).sort().slice(-CROWDING.among);
    return { id, score: score - CROWDING.share * nearest.reduce((sum, cosine) => sum + cosine / nearest.length, 0) };
  });
}

import { threadOf } from "./hits.ts";
import { LABEL_BIT, NEAR_DATE_BIT, type Question } from "./question.ts";

/** What a term is worth when a record lacks it, and a neighbour or the rest of its thread has it. */
const NEIGHBOUR_SHARE = 0.4;
const THREAD_SHARE = 0.3;
/** In the units of a term's weight. */
const LABEL_WORTH = 3;
const DATE_WORTH = 5;

interface Listed {
  place: number;
  score: number;
  /** The terms that occur anywhere in its thread. */
  threadMask: number;
}

/** The best hits by a rough score that needs no lookup, best first. Among equals the newer thread wins. */
export function shortlist({ hits: { places, masks }, weigh }: Question, count: number): Listed[] {
  let listed: Listed[] = [];
  let threshold = 0;
  const cut = (): Listed[] => listed.sort((a, b) => b.score - a.score).slice(0, count);
  for (let end = places.length; end > 0; ) {
    const thread = threadOf(places[end - 1] as number);
    let start = end;
    let threadMask = 0;
    while (start > 0 && threadOf(places[start - 1] as number) === thread) threadMask |= masks[--start] as number;
    const inThread = weigh(threadMask);
    for (let at = end - 1; at >= start; at--) {
      const place = places[at] as number;
      const mask = masks[at] as number;
      const bonus = (mask & LABEL_BIT ? LABEL_WORTH : 0) + (mask & NEAR_DATE_BIT ? DATE_WORTH : 0);
      if (inThread + bonus <= threshold) continue;
      let near = 0;
      for (let other = Math.max(start, at - 2); other < Math.min(end, at + 3); other++) {
        if (Math.abs((places[other] as number) - place) <= 2) near |= masks[other] as number;
      }
      const own = weigh(mask) * (1 - NEIGHBOUR_SHARE - THREAD_SHARE);
      const score = own + weigh(near) * NEIGHBOUR_SHARE + inThread * THREAD_SHARE + bonus;
      if (score <= threshold) continue;
      if (listed.push({ place, score, threadMask }) < 2 * count) continue;
      listed = cut();
      threshold = listed.at(-1)?.score ?? 0;
    }
    end = start;
  }
  return cut();
}

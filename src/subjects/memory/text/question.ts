import { asksForTime, periodsIn } from "./dates.ts";
import { Hits } from "./hits.ts";
import { type IndexFile, MOST_POSTINGS, tokenOf, tokens } from "./index-file.ts";
import { termsOf } from "./terms.ts";

/** Of a long query, the first terms are looked up, and the rarest of those are used. */
export const MOST_LOOKED_UP = 64;
const MOST_TERMS = 28;
export const LONGEST_QUERY = 4000;

/** The bits of a mask that are not terms. */
export const LABEL_BIT = 1 << 28;
export const EXACT_DATE_BIT = 1 << 29;
export const NEAR_DATE_BIT = 1 << 30;
const TERM_BITS = LABEL_BIT - 1;

export interface Term {
  token: string;
  /** Its inverse document frequency within the scopes searched. */
  weight: number;
}

/** A query, looked up in the index. */
export interface Question {
  /** Term N is bit N of the masks in `hits`. */
  terms: Term[];
  /** Words that follow each other, as they would stand in an entry's `words`. */
  pairs: Term[];
  hits: Hits;
  /** How many records the scopes hold. */
  size: number;
  asksForTime: boolean;
  /** Whether a mask has all of the query. None does if a term is in no record. */
  isWhole(mask: number): boolean;
  /** The summed weight of the terms in a mask. */
  weigh(mask: number): number;
}

export function lookUp(index: IndexFile, query: string, scopes: string[] | undefined, now: number): Question {
  const text = query.slice(0, LONGEST_QUERY);
  const { words, wholes, minor } = termsOf(text);
  const { size, postings } = index.within(scopes);
  const weightOf = (count: number): number => {
    const holders = count === MOST_POSTINGS ? size : count;
    return Math.log(1 + (size - holders + 0.5) / (holders + 0.5));
  };
  const wanted = new Set([...wholes, ...(words.length > 0 ? words : minor)]);
  const terms = [...wanted]
    .slice(0, MOST_LOOKED_UP)
    .map((word) => ({ word, token: tokenOf("word", word) }))
    .map((term) => ({ ...term, places: postings([term.token]) }))
    .filter(({ places }) => places.length > 0)
    .sort((a, b) => a.places.length - b.places.length)
    .slice(0, MOST_TERMS)
    .map((term) => ({ ...term, weight: weightOf(term.places.length) }));

  const periods = periodsIn(text, now);
  const lists = Array.from({ length: MOST_TERMS }, (_, bit) => terms[bit]?.places ?? []);
  const labels = terms.map(({ word }) => tokenOf("label", word)).filter((token) => index.count([token]) > 0);
  const days = [periods?.exact, periods?.near].map((names = []) => tokens("period", names));
  lists.push(...[labels, ...days].map(postings));

  const ordered = words.map((word) => terms.find((term) => term.word === word));
  const pairs = new Map<string, number>();
  for (const [position, second] of ordered.entries()) {
    const first = ordered[position - 1];
    if (first && second) pairs.set(`${first.token} ${second.token}`, Math.min(first.weight, second.weight));
  }
  const weights = Float64Array.from(terms, ({ weight }) => weight);
  return {
    terms,
    pairs: Array.from(pairs, ([token, weight]) => ({ token, weight })),
    hits: new Hits(lists),
    size,
    asksForTime: asksForTime(text),
    isWhole: (mask) => (mask & TERM_BITS) === 2 ** wanted.size - 1,
    weigh(mask) {
      let sum = 0;
      for (let rest = mask & TERM_BITS; rest !== 0; rest &= rest - 1) {
        sum += weights[31 - Math.clz32(rest & -rest)] as number;
      }
      return sum;
    },
  };
}

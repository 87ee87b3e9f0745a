import { PLACES_PER_THREAD } from "../rows.ts";
import { type Entry, type IndexFile, TOKEN_LENGTH } from "./index-file.ts";
import { EXACT_DATE_BIT, LABEL_BIT, NEAR_DATE_BIT, type Question, type Term } from "./question.ts";
import { shortlist } from "./shortlist.ts";

/** The first group is per share of the query that is matched, where the best match is 1. The second is per record. */
const WEIGHTS = {
  own: 4.2,
  repeated: 1,
  inOrder: 1,
  before: 1.8,
  inQuestionBefore: 3.2,
  twoBefore: 1.9,
  after: 1.3,
  nearby: 1.8,
  inThread: 0.9,

  label: 2.5,
  exactDate: 2.6,
  nearDate: 2.4,
  timed: 0.5,
  givesTime: 2.7,
  opensThread: 0.8,
  asks: -0.5,
};

const NEARBY = 5;
const WHOLE_THREAD = PLACES_PER_THREAD / 2;
const SHORTLIST = 30;
/** The records on either side of this many of the best are weighed too, since an answer may share no word. */
const WITH_NEIGHBOURS = 8;
/** Well beyond this many words, a record matches much by chance. */
const LONG_WORDS = 200;
const FAIR_SHARE = 0.3;
/** With fewer records than this, a word may be in all of them and still be telling. */
const FEW_RECORDS = 10;

export interface Ranked {
  place: number;
  score: number;
  /** How much of the score is for words, if it has only some of the query's. */
  partial: number;
  /** It matches a fair share of the query by itself, and not just in words that most records have. */
  direct: boolean;
}

/**
 * Weighs the likely records, and gives them best first. There may be more than `wanted`. The places in
 * `also` are weighed too, though they may share no word with the query.
 */
export function rank(index: IndexFile, question: Question, wanted: number, also: number[]): Ranked[] {
  const { hits, weigh } = question;
  const listed = shortlist(question, SHORTLIST + wanted);
  const best = Math.max(Number.MIN_VALUE, ...listed.map(({ place }) => weigh(hits.maskAround(place, 1, 0))));
  const threadMasks = new Map(listed.map(({ place, threadMask }) => [place, threadMask]));
  for (const { place, threadMask } of listed.slice(0, WITH_NEIGHBOURS)) {
    threadMasks.set(place + 1, threadMask);
    threadMasks.set(place - 1, threadMask);
  }
  for (const place of also) threadMasks.set(place, hits.maskAround(place, WHOLE_THREAD, WHOLE_THREAD));
  const telling = question.size < FEW_RECORDS ? 0 : Math.LN2;
  const share = (mask: number): number => weigh(mask) / best;
  const shareOf = (terms: Term[], has: (token: string) => boolean): number =>
    terms.reduce((sum, { token, weight }) => sum + (has(token) ? weight : 0), 0) / best;

  const weighEntry = ({ place, words, asks, followsQuestion, timed }: Entry): Ranked => {
    const own = hits.maskAround(place, 0, 0);
    const withBefore = hits.maskAround(place, 1, 0);
    const before = share(withBefore & ~own);
    const matched =
      WEIGHTS.own * share(own) +
      WEIGHTS.repeated * shareOf(question.terms, (token) => words.indexOf(token) !== words.lastIndexOf(token)) +
      WEIGHTS.inOrder * shareOf(question.pairs, (pair) => words.includes(pair)) +
      (WEIGHTS.before + (followsQuestion ? WEIGHTS.inQuestionBefore : 0)) * before +
      WEIGHTS.twoBefore * share(hits.maskAround(place, 2, 0) & ~withBefore) +
      WEIGHTS.after * share(hits.maskAround(place, 0, 1) & ~withBefore) +
      WEIGHTS.nearby * share(hits.maskAround(place, NEARBY, NEARBY)) +
      WEIGHTS.inThread * share(threadMasks.get(place) ?? 0);
    const dilution = Math.log(Math.E + words.length / (TOKEN_LENGTH + 1) / LONG_WORDS);
    const score =
      matched / dilution +
      (own & LABEL_BIT ? WEIGHTS.label : 0) +
      (own & EXACT_DATE_BIT ? WEIGHTS.exactDate : 0) +
      (own & NEAR_DATE_BIT ? WEIGHTS.nearDate : 0) +
      (timed ? WEIGHTS.timed : 0) +
      (timed && question.asksForTime ? WEIGHTS.givesTime : 0) +
      (place % PLACES_PER_THREAD === 0 ? WEIGHTS.opensThread : 0) +
      (asks ? WEIGHTS.asks : 0);
    const partial = question.isWhole(own) ? 0 : matched / dilution;
    return { place, score, partial, direct: share(own) >= FAIR_SHARE && weigh(own) >= telling };
  };
  return index
    .entries([...threadMasks.keys()])
    .map(weighEntry)
    .sort((a, b) => b.score - a.score || b.place - a.place);
}

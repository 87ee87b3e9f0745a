import { type IndexFile, MOST_POSTINGS, tokenOf } from "./index-file.ts";
import { MOST_LOOKED_UP } from "./question.ts";
import { termsOf } from "./terms.ts";

/** A label is common if this share of the records searched open with it, and no fewer than so many. */
const COMMON_SHARE = 0.2;
const FEWEST = 10;
/** A word that stands by itself, and is no part of a path or an identifier. */
const PLAIN_WORD = /(?<!\S)\p{L}+(?:['’]s)?(?=[,.:;?!]*(?!\S)) ?/gu;

/**
 * A query without the speakers or topics that many records open with. The text ranking counts those already. In a vector
 * they crowd out the rest, so that the closest records are those that say little but the name.
 */
export function withoutCommonLabels(index: IndexFile, query: string, scopes: string[] | undefined): string {
  const { size, postings } = index.within(scopes);
  const enough = Math.min(MOST_POSTINGS, Math.max(FEWEST, size * COMMON_SHARE));
  const words = [...new Set(termsOf(query).words)];
  const common = words.slice(0, MOST_LOOKED_UP).filter((word) => {
    const label = [tokenOf("label", word)];
    return index.count(label) >= enough && postings(label).length >= enough;
  });
  if (common.length === words.length) return query;
  return query.replace(PLAIN_WORD, (plain) => {
    const parts = termsOf(plain).words;
    return parts.length > 0 && parts.every((part) => common.includes(part)) ? "" : plain;
  });
}

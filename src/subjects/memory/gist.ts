import { withoutAccents } from "./text/terms.ts";

const FILLERS = new Set(["the", "a", "an", "please", "just"]);

/**
 * What near-duplicates have in common. They may differ in spacing, accents, quotes, sentence punctuation, articles and
 * the capitals of plain words. Any other word, number, symbol or order may be the point of a note, and is kept.
 */
export function gistOf(text: string): string {
  return withoutAccents(text)
    .split(/\s+/)
    .map((word) => word.replace(/^["'`“‘]+|(?<=[\p{L}\p{N})])["'`”’.,;:!]{1,3}$/gu, ""))
    .filter((word, index) => !FILLERS.has(index === 0 || word !== "A" ? word.toLowerCase() : word))
    .map((word) => (/^\p{Lu}\p{Ll}+$/u.test(word) ? word.toLowerCase() : word))
    .join(" ")
    .trim();
}

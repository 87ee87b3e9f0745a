import { STOP_WORDS, stem } from "./english.ts";

const UNSPACED_SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const UNSPACED = new RegExp(`([ー${UNSPACED_SCRIPTS.map((script) => `\\p{sc=${script}}`).join("")}]+)`, "u");
/** A word, or words joined as in an identifier, a path or a version. */
const COMPOUND = /[\p{L}\p{N}\p{M}]+(?:[_./\\:-]{1,3}[\p{L}\p{N}\p{M}]+){0,40}(?:\+\+|#)?|\p{Extended_Pictographic}/gu;
const WORD_BREAK =
  /[_./\\:-]+|(?<=[\p{Ll}\p{N}])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const LETTERS_WITHOUT_MARKS: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" };

interface Terms {
  /** The stems of the words that carry meaning, in order. Text without spaces gives each pair of characters. */
  words: string[];
  /** Identifiers, file names and paths as wholes, so that an exact match counts for more than its words. */
  wholes: string[];
  /** Stop words and single characters, which are searched for only when a query has nothing else. */
  minor: string[];
}

export function withoutAccents(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .replace(/[ßæœøłđı]/giu, (letter) => LETTERS_WITHOUT_MARKS[letter.toLowerCase()] ?? letter);
}

/** Records and queries are cut up alike. Changing this needs a new `FORMAT` of the index. */
export function termsOf(text: string): Terms {
  const terms: Terms = { words: [], wholes: [], minor: [] };
  for (const [index, run] of withoutAccents(text).split(UNSPACED).entries()) {
    if (index % 2 === 1) addUnspaced(terms, [...run]);
    else for (const compound of run.match(COMPOUND) ?? []) addCompound(terms, compound);
  }
  return terms;
}

/** The terms that two texts are compared by, without an index. */
export function tellingTerms(text: string): string[] {
  const { words, wholes } = termsOf(text);
  return [...words, ...wholes];
}

function addUnspaced({ words, minor }: Terms, characters: string[]): void {
  for (const [index, character] of characters.entries()) {
    (characters.length === 1 ? words : minor).push(character);
    if (index > 0) words.push(characters[index - 1] + character);
  }
}

function addCompound({ words, wholes, minor }: Terms, compound: string): void {
  const parts = /^[A-Z]?[a-z]*$/.test(compound) ? [compound] : compound.split(WORD_BREAK);
  for (const part of parts) {
    const word = part.toLowerCase();
    if (STOP_WORDS.has(word)) minor.push(word);
    else words.push(stem(word));
  }
  if (parts.length === 1) return;
  const segments = compound.split(/[/\\:]+/);
  for (const whole of new Set([compound, ...segments, ...segments.flatMap((segment) => segment.split("."))])) {
    // maxRetries, max_retries and MAX-RETRIES are one name.
    if (WORD_BREAK.test(whole)) wholes.push(stem(whole.toLowerCase().replace(/[_-]/g, "").replaceAll("\\", "/")));
  }
}

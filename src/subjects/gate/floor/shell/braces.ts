import { NAME, UNKNOWN } from "../text.ts";

/** Stand for the braces and commas that the shell acts on, as against quoted ones. */
const [OPEN, COMMA, CLOSE] = ["\ufde1", "\ufde2", "\ufde3"];
const MAX_WORDS = 1024;

export const markBraces = (text: string): string =>
  text.replace(/\\.|[{,}]/gs, (found) => ({ "{": OPEN, ",": COMMA, "}": CLOSE })[found] ?? found.slice(1));

/** The words that marked braces stand for. A sequence such as `{1..9}` stays one word, with a name in it. */
export function expandBraces(word: string): string[] {
  if (!/[\ufde1-\ufde3]/.test(word)) return [word];
  const pending = [word];
  const words: string[] = [];
  for (let next = pending.pop(), steps = 0; next !== undefined; next = pending.pop()) {
    if (++steps > MAX_WORDS) return [UNKNOWN];
    const close = next.indexOf(CLOSE);
    const open = close < 0 ? -1 : next.lastIndexOf(OPEN, close);
    if (open < 0) {
      words.push(next.replaceAll(OPEN, "{").replaceAll(COMMA, ",").replaceAll(CLOSE, "}"));
      continue;
    }
    const inner = next.slice(open + 1, close);
    const single = /^-?\w+\.\.-?\w+(\.\.-?\d+)?$/.test(inner) ? NAME : `{${inner}}`;
    const choices = inner.includes(COMMA) ? inner.split(COMMA) : [single];
    for (const choice of choices.reverse()) pending.push(next.slice(0, open) + choice + next.slice(close + 1));
  }
  return words;
}

/** What a terminal would obey or reorder: controls, line and paragraph separators, and bidirectional overrides. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\x1b": "\\e" };

const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text from a user or an agent, made safe to show on one line of a terminal. */
export function plain(text: string): string {
  return text.replace(UNSAFE, (character) => NAMED[character] ?? unicodeEscape(character));
}

/** The same, keeping line feeds and tabs. A call needs it: after a backslash, a shell does not take CRLF for LF. */
export function exactLines(text: string): string {
  return text.replace(/[^\n\t]+/g, plain);
}

/** The same, with CRLF as a line break. */
export function plainLines(text: string): string {
  return exactLines(text.replaceAll("\r\n", "\n"));
}

/** JSON that means the same as `JSON.stringify`'s, and is also safe on a terminal. */
export function plainJson(value: unknown): string {
  return JSON.stringify(value).replace(UNSAFE, unicodeEscape);
}

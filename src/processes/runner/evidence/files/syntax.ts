// Just enough of each language's lexical rules to tell code from comments and strings.

// What is left open runs to the end of its line or file, so that no stretch of text is searched twice.
const DOUBLE = /"(?:[^"\\\n]|\\.)*"?/;
const SINGLE = /'(?:[^'\\\n]|\\.)*'?/;
const BACKTICK = /`(?:[^`\\]|\\.)*`?/;
const TRIPLE = /""".*?(?:"""|$)|'''.*?(?:'''|$)/;
/** After a backslash, a slash is in a regular expression. */
const SLASHES = /(?<!\\)\/(?:\/(?!go:)[^\n]*|\*.*?(?:\*\/|$))/;
const HASH = /(?<!\S)#(?!!)[^\n]*/;
/** A string that stands alone after a colon, or at the top, is a docstring. */
const PYTHON = new RegExp(String.raw`#(?!!)[^\n]*|(?=r?(?:"""|'''))(?<=^|:\s*\n\s*|^#[^"]*\n)r?(?:${TRIPLE.source})`);

const lexer = (comment: RegExp, ...strings: RegExp[]): RegExp =>
  new RegExp(`(${comment.source})|${strings.map(({ source }) => source).join("|")}`, "gs");

const LANGUAGES: [extensions: RegExp, lexer: RegExp][] = [
  [
    /^rs$/,
    lexer(SLASHES, /\bb?r(?<hashes>#*)".*?(?:"\k<hashes>|$)/, /"(?:[^"\\]|\\.)*"?/, /'(?:[^'\\]|\\.[^']{0,8})'/),
  ],
  [
    /^([cm]?[jt]sx?|vue|svelte|go|java|kts?|scala|groovy|gradle|swift|cs|dart|php|zig|[ch](c|h|pp|xx)?|mm?|proto|jsonc|s?css|less)$/,
    lexer(SLASHES, TRIPLE, DOUBLE, SINGLE, BACKTICK),
  ],
  [/^pyi?$/, lexer(PYTHON, TRIPLE, DOUBLE, SINGLE)],
  [/^(sh|bash|zsh|rb|pl|pm|t|r|exs?|ya?ml|toml|cfg|ini|mk|cmake|tf|nix|)$/i, lexer(HASH, DOUBLE, SINGLE)],
  [/^(sql|lua|hs)$/, lexer(/--[^\n]*/, DOUBLE, SINGLE)],
  [/^(html?|xml|svg)$/, lexer(/<!--.*?(?:-->|$)/, DOUBLE)],
];

export const extensionOf = (path: string): string => /\.([^./]+)$/.exec(path)?.[1] ?? "";

const blank = (text: string): string => text.replace(/[^\n]/g, " ");

function blanked(path: string, text: string, strings: boolean): string {
  const [, pattern] = LANGUAGES.find(([extensions]) => extensions.test(extensionOf(path))) ?? [];
  return pattern ? text.replace(pattern, (found, comment) => (comment || strings ? blank(found) : found)) : text;
}

/** The text with spaces in place of its comments. Every offset stays as it was. */
export const withoutComments = (path: string, text: string): string => blanked(path, text, false);

/** The same without its strings either, so that every bracket left is a real one. */
export const skeletonOf = (path: string, text: string): string => blanked(path, text, true);

/** The offset just past the first of `enders` after `from` that is outside all brackets, or that closes the last. */
export function endOfStatement(skeleton: string, from: number, enders: string): number {
  let depth = 0;
  for (let at = from; at < skeleton.length; at++) {
    const character = skeleton.charAt(at);
    if ("([{".includes(character)) depth++;
    if (")]}".includes(character) && --depth < 0) return at;
    if (depth === 0 && enders.includes(character)) return at + 1;
  }
  return skeleton.length;
}

// Just enough of each language's lexical rules to tell code from comments and strings.

const DOUBLE = String.raw`"(?:[^"\\\n]|\\[\s\S])*"`;
const SINGLE = String.raw`'(?:[^'\\\n]|\\[\s\S])*'`;
const SLASHES = String.raw`//(?!go:).*|/\*[\s\S]*?\*/`;
const HASH = String.raw`(?<![^\s])#(?!!).*`;
const TRIPLE = `"""[sS]*?"""|'''[sS]*?'''`;

const lexer = (comment: string, ...strings: string[]): RegExp => new RegExp(`(${comment})|${strings.join("|")}`, "g");

const LANGUAGES: [extensions: RegExp, lexer: RegExp][] = [
  [
    /^rs$/,
    lexer(
      SLASHES,
      String.raw`\bb?r(#*)"[\s\S]*?"\2`,
      String.raw`"(?:[^"\\]|\\[\s\S])*"`,
      String.raw`'(?:[^'\\]|\\.[^']*)'`,
    ),
  ],
  [
    /^([cm]?[jt]sx?|vue|svelte|go|java|kts?|scala|groovy|gradle|swift|cs|dart|php|zig|[ch](c|h|pp|xx)?|mm?|proto|jsonc|s?css|less)$/,
    lexer(SLASHES, TRIPLE, DOUBLE, SINGLE, "`(?:[^`\\\\]|\\\\[sS])*`"),
  ],
  // A string that stands alone after a colon, or at the top, is a docstring.
  [
    /^pyi?$/,
    lexer(String.raw`#(?!!).*|(?=r?["'])(?<=(?:^|:\r?\n|^(?:#.*\r?\n)+)\s*)r?(?:${TRIPLE})`, TRIPLE, DOUBLE, SINGLE),
  ],
  [/^(sh|bash|zsh|rb|pl|pm|t|r|exs?|ya?ml|toml|cfg|ini|mk|cmake|tf|nix|)$/i, lexer(HASH, DOUBLE, SINGLE)],
  [/^(sql|lua|hs)$/, lexer("--.*", DOUBLE, SINGLE)],
  [/^(html?|xml|svg)$/, lexer("<!--[sS]*?-->", DOUBLE)],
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

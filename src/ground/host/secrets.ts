const MARK = "[secret]";
/** A shorter value would also match ordinary words. */
export const SHORTEST_KNOWN = 8;
const SECRET_WORD = "(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|auth)[_-]?key)";
const KEY_OR_PASS = "(?<!primary|foreign|unique|sort|order|group|partition|row|cache|lookup|public)_key|_pass";
export const SECRET_NAME = new RegExp(`(?:${SECRET_WORD}|${KEY_OR_PASS}|authorization|cookie)$`, "i");
/** In source code such a name is given a constant, a type, a field or a call's result. */
const CODE = String.raw`(?:true|false|none|null|nil|undefined|str|string|int|number|bool|boolean)(?![^\s,;)|}\]])|(?:self|this|os|process)\.[a-z_]|[a-z_.]{1,60}\(`;
/** Never anything that a shell would run, so that a command cannot hide from a reader by passing for a secret. */
const VALUE = String.raw`(?:"[^"\n$\x60;&|]{1,200}"|'[^'\n;&|]{1,200}'|[^\s"'&;,|()<>$\x60]+)`;

/** Keys that their issuers have made easy to recognise. */
export const TOKEN_SHAPES = [
  /()\b(?:sk|pk|rk)[-_](?=[\w-]{0,200}\d)[\w-]{16,}/g,
  /()\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|pypi-|hf_|AIza)[\w-]{20,}/g,
  /()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
];

/** Each pattern's first group is the text before the secret, which is kept. */
const SHAPES = [
  /()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:(?:[\r\n]|\\[rn])+(?:[\w+/=]+(?![\w+/= ])|[\w-]+: [\w,-]+))+(?:(?:[\r\n]|\\[rn])+-----END [A-Z ]{1,50}-----)?/g,
  ...TOKEN_SHAPES,
  /(:\/\/[^\s/:@]{0,200}:)[^\s/@;`(]{1,500}(?=@)/g,
  /(\bbearer |\bauthorization["']?: ?["']?(?:basic|token) )[\w.~+/=-]{8,}/gi,
  /(\bcookie: ?)[\w.=%+/-]+(?:; [\w.-]+=[\w.=%+/-]*)*/gi,
  /(\s(?:-u|--user)[ =]["']?[^\s:"']{1,200}:)[^\s"';&|$`]+/g,
  new RegExp(`((?:${SECRET_WORD}|${KEY_OR_PASS})["']?[ \\t]{0,8}[=:][ \\t]{0,8})(?![$=[]|${CODE})${VALUE}`, "gi"),
  new RegExp(`(--[a-z-]{0,30}${SECRET_WORD} )(?![$-])${VALUE}`, "gi"),
];

let ownSecrets: string[] | undefined;

/** The values of this process's variables whose names say that they are secret. */
function secretsInEnvironment(): string[] {
  ownSecrets ??= Object.entries(process.env).flatMap(([name, value]) => (value && SECRET_NAME.test(name) ? value : []));
  return ownSecrets;
}

/** Replaces these exact values, and nothing else. */
export function stripKnown(text: string, known: string[]): string {
  return known.reduce((rest, secret) => (secret.length < SHORTEST_KNOWN ? rest : rest.replaceAll(secret, MARK)), text);
}

/**
 * Replaces what looks like a key, token or password, before text is stored or leaves the machine. `known` adds
 * values that are secret whatever they look like. A secret with no telling shape or name is not found.
 */
export function stripSecrets(text: string, known: string[] = []): string {
  const withoutKnown = stripKnown(text, [...known, ...secretsInEnvironment()]);
  return SHAPES.reduce((rest, shape) => rest.replace(shape, `$1${MARK}`), withoutKnown);
}

/** The same for every string in a JSON value. A field with a secret's name loses its whole value. */
export function stripSecretsFrom<Value>(value: Value, known: string[] = []): Value {
  return JSON.parse(
    JSON.stringify(value, (name, field) => {
      if (typeof field !== "string") return field;
      return SECRET_NAME.test(name) ? MARK : stripSecrets(field, known);
    }),
  );
}

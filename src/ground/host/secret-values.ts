// Tells the secrets in a file of settings from its ordinary values, so that only the first are kept out of work.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { unescape as decodeUrl } from "node:querystring";
import { decryptedFiles } from "./given.ts";
import { SECRET_NAME, SHORTEST_KNOWN, TOKEN_SHAPES } from "./secrets.ts";

/** Saved work has this in the place of a secret, followed by the secret's name. */
export const WITHHELD = "COLIBRI_WITHHELD_";

/** A larger file is data. */
const LARGEST_SETTINGS_BYTES = 256 * 1024;
/** In any other file, a value that merely looks random is more likely a hash or an id. */
const HOLDS_KEYS = /(^|[/._-])(env(rc)?|vars|keys?|pem|secrets?|credentials?|tokens?|npmrc|netrc|pypirc)($|[/._-])/i;
/** In these, a value with no quotes is an expression. */
const IS_CODE = /\.([cm]?[jt]sx?|py|rb|php|go|exs?|java|kts?|gradle|cs|swift|rs|dart|lua)$/;
const NAMES_AN_ACCOUNT = /(user(_?name)?|db(_?name)?|database)$/i;
const NOT_SECRET_NAME = /(^|_)(public|publishable)(_|$)/i;
const NAMES_A_THING = /(_id|[a-z]Id|_ID|sha|SHA|commit|COMMIT|digest|DIGEST|revision|REVISION)$/;
const PUBLIC_BLOCK = /-----BEGIN [A-Z ]*(CERTIFICATE|PUBLIC KEY)-----[^-]*/g;
const SETTING =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:(?!\/\/))[ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s{["']\S*))/g;
/** As XML, `.netrc`, a connection string or query, and a variable's default write one. */
const OTHER_SETTING =
  /<([\w.-]+)>([^<]+)<|(?:^\s*|\blogin \S+ )(password) (\S+)\s*$|[;?&]([\w.-]+)=([^\s;&"']+)|\$\{(\w+):?-([^}]+)\}/g;
/** The start of a remark such as `# Token: generate one in the console`. */
const REMARK = /^\s*(#|\/\/|;)[\w ]*: +[A-Z]?[a-z]+,? +\w/;
const LOGIN_IN_URL = /:\/\/([^\s/:@]*):([^\s/@]+)@/g;
/** Another variable, a path, an address or a call. */
const REFERENCE = /^\$[{(]|^\$[A-Z_]+$|^[<%{]|^[.~]*\/[\w./-]+$|\.(json|pem|key|txt)$|^\w+:\/\/|^[a-z_.]+[([]/i;
const FILLER =
  `a an and api app admin auth access bar change changeme changeit ci client db default demo dev development disabled dummy
  enabled example fake false foo for here in insecure is it jwt key local localhost me minio minioadmin mock my mysql none not
  null only optional origin pass password pk placeholder please postgres postgresql prod production real redis replace required
  root same sample secret secure session sk some string strong super test testing the this to todo token true undefined unsafe use user value very x your`.split(
    /\s+/,
  );
const FILLER_WORDS = new RegExp(`^(?:${FILLER.join("|")}|[\\W_]|12345678|123456|1234|123|0)+$`, "i");

const isPlaceholder = (value: string): boolean => value.length <= 100 && FILLER_WORDS.test(value);

/** A name goes from letters to digits, or from small letters to capitals, far less often than a key does. */
function looksRandom(word: string): boolean {
  const turns = word.match(/[a-z](?=\d)|\d(?=[a-z])/gi)?.length ?? 0;
  const humps = word.match(/[a-z](?=[A-Z])/g)?.length ?? 0;
  return turns >= 3 && turns + humps >= word.length / 6;
}

export interface Secret {
  /** Of its setting. */
  name: string;
  /** The ways in which it is written. A commit that has any of them has made it public. */
  spellings: string[];
}

interface Setting {
  name: string;
  value: string;
}

function settingsIn(line: string, isCode: boolean): Setting[] {
  const plain = [...line.matchAll(SETTING)].flatMap(([, name = "", double, single, bare], index) => {
    if (bare === undefined) return { name, value: double ?? single ?? "" };
    // What closes a quoted list item or a statement is no part of the value.
    return isCode || (index === 0 && REMARK.test(line)) ? [] : { name, value: bare.replace(/["']?[,;]?$/, "") };
  });
  const others = [...line.matchAll(OTHER_SETTING)].map((groups) => {
    const [name = "", value = ""] = groups.slice(1).filter(Boolean);
    return { name, value };
  });
  return [...plain, ...others];
}

/** The secrets in one file's text, under each of their spellings. */
export function secretsInText(path: string, text: string): Map<string, Secret> {
  const found = new Map<string, Secret>();
  const holdsKeys = HOLDS_KEYS.test(path);
  const lines = text
    .replace(PUBLIC_BLOCK, "")
    .split(/\r\n?|\n/)
    .map((line) => ({
      line,
      settings: settingsIn(line, IS_CODE.test(path)),
      logins: [...line.matchAll(LOGIN_IN_URL)],
    }));
  // A password for development often repeats the name of its service, user or database, which work must be free to use.
  const names = new Set(
    lines.flatMap(({ settings, logins }) => [
      ...settings.flatMap(({ name, value }) => (NAMES_AN_ACCOUNT.test(name) ? value : name.toLowerCase().split("_"))),
      ...logins.map(([, user]) => user),
    ]),
  );
  const isName = (value: string): boolean => names.has(value) && /^[a-z_-]+$/.test(value);
  for (const { line, settings, logins } of lines) {
    // The last line of a key in Base64 ends in `=`.
    const first = settings.find(({ value }) => /[^=]/.test(value))?.name ?? "";
    const add = (written = "", setting = first, value = written): void => {
      if (value.length < SHORTEST_KNOWN || isPlaceholder(value) || isName(value)) return;
      const name = (setting.includes(value) ? "" : setting).replace(/\W/g, "_") || "KEY";
      const spellings = [written, value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)];
      for (const spelling of spellings) found.getOrInsert(spelling, { name, spellings });
    };
    for (const { name, value } of settings) {
      // Elsewhere a bare `key` is a field's name.
      if (SECRET_NAME.test(holdsKeys ? `_${name}` : name) && !NOT_SECRET_NAME.test(name) && !REFERENCE.test(value))
        add(value, name);
    }
    if (settings.length === 1 && NOT_SECRET_NAME.test(first)) continue;
    for (const [, , password = ""] of logins) {
      // A spelling is searched for as one line.
      if (!REFERENCE.test(password)) add(password, first, /%0[0ad]/i.test(password) ? password : decodeUrl(password));
    }
    for (const shape of TOKEN_SHAPES) for (const [token] of line.matchAll(shape)) add(token);
    if (!holdsKeys || NAMES_A_THING.test(first)) continue;
    for (const word of line.match(/[a-z\d+]{20,}/gi) ?? []) if (looksRandom(word)) add(word);
  }
  return found;
}

/** `name` is what the file is known by, which tells whether it is one for keys. */
function secretsInFile(file: string, name: string): [string, Secret][] {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > LARGEST_SETTINGS_BYTES) return [];
  const text = readFileSync(file, "utf8");
  return text.includes("\0") ? [] : [...secretsInText(name, text)];
}

const pathsUnder = (path: string): string[] =>
  statSync(path).isDirectory() ? readdirSync(path, { recursive: true, encoding: "utf8" }) : [""];

/** The values that a file of credentials, or a directory of them, names as secret. */
export const credentialsIn = (path: string): string[] =>
  pathsUnder(path).flatMap((rest) => secretsInFile(join(path, rest), "").map(([value]) => value));

/**
 * The secrets that a workspace is given: in the directory of its `copied` files, and in those that are decrypted for it
 * among `objects`. The longest come first, since one may hold another.
 */
export function givenSecrets(copied: string | undefined, objects: string): Map<string, Secret> {
  const found = [
    ...(copied === undefined ? [] : pathsUnder(copied).flatMap((path) => secretsInFile(join(copied, path), path))),
    ...decryptedFiles(objects).flatMap((file) => secretsInFile(file, "secrets")),
  ];
  return new Map(found.sort(([a], [b]) => b.length - a.length));
}

/** The arguments and input of a git command that succeeds if any of these commits has the secret, which is then none. */
export const searchFor = ({ spellings }: Secret, commits: string[]): [string[], Buffer] => [
  ["grep", "--quiet", "--fixed-strings", "-f", "-", ...commits, "--"],
  Buffer.from(spellings.join("\n")),
];

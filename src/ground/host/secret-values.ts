// Tells the secrets in a file of settings from its ordinary values, so that only the first are kept out of work.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { decryptedFiles } from "./given.ts";
import { SECRET_NAME, SHORTEST_KNOWN, TOKEN_SHAPES } from "./secrets.ts";

/** Saved work has this in the place of a secret, followed by the secret's name. */
export const WITHHELD = "COLIBRI_WITHHELD_";

/** A larger file is data. */
const LARGEST_SETTINGS_BYTES = 256 * 1024;
/** In any other file, a value that merely looks random is more likely a hash or an id. */
const HOLDS_KEYS = /(^|[/._-])(env(rc)?|vars|keys?|pem|secrets?|credentials?|tokens?|npmrc|netrc|pypirc)($|[/._-])/i;
const NOT_SECRET_NAME = /(^|_)(public|publishable)(_|$)/i;
const NAMES_A_THING = /(_id|[a-z]Id|_ID|sha|SHA|commit|COMMIT|digest|DIGEST|revision|REVISION)$/;
const PUBLIC_BLOCK = /-----BEGIN [A-Z ]*(CERTIFICATE|PUBLIC KEY)-----[^-]*/g;
const SETTING =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:(?!\/\/))[ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s{["']\S*))/g;
/** As XML and `.netrc` write one. */
const OTHER_SETTING = /<([\w.-]+)>([^<]+)<|(?:^\s*|\blogin \S+ )(password) (\S+)\s*$/g;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
/** Another variable, a path, an address or a call. */
const REFERENCE = /^\$[{(]|^\$[A-Z_]+$|^[<%{]|^[.~]*\/[\w./-]+$|\.(json|pem|key|txt)$|^\w+:\/\/|^[a-z_.]+[([]/i;
const FILLER =
  `a an and api app admin auth access bar change changeme changeit ci client db default demo dev development dummy example
  fake false foo for here in insecure is it jwt key local localhost me minio minioadmin mock my mysql none not null only pass
  password pk placeholder please postgres postgresql prod production real redis replace required root sample secret session
  sk some string super test testing the this to todo token true undefined unsafe use user value very x your`.split(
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

/** The secrets in one file's text, each with the name of its setting. */
export function secretsInText(path: string, text: string): Map<string, string> {
  const found = new Map<string, string>();
  const holdsKeys = HOLDS_KEYS.test(path);
  for (const line of text.replace(PUBLIC_BLOCK, "").split(/\r\n?|\n/)) {
    const settings = [...line.matchAll(SETTING), ...line.matchAll(OTHER_SETTING)].map((groups) => {
      const [name = "", value = ""] = groups.slice(1).filter(Boolean);
      return { name, value };
    });
    // The last line of a key in Base64 ends in `=`.
    const first = settings.find(({ value }) => /[^=]/.test(value))?.name ?? "";
    const add = (value = "", name = first): void => {
      if (value.length < SHORTEST_KNOWN || isPlaceholder(value)) return;
      for (const form of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
        found.getOrInsert(form, (name.includes(value) ? "" : name).replace(/\W/g, "_") || "KEY");
    };
    for (const { name, value } of settings) {
      // Elsewhere a bare `key` is a field's name.
      if (SECRET_NAME.test(holdsKeys ? `_${name}` : name) && !NOT_SECRET_NAME.test(name) && !REFERENCE.test(value))
        add(value, name);
    }
    if (settings.length === 1 && NOT_SECRET_NAME.test(first)) continue;
    for (const [, password = ""] of line.matchAll(PASSWORD_IN_URL)) if (!REFERENCE.test(password)) add(password);
    for (const shape of TOKEN_SHAPES) for (const [token] of line.matchAll(shape)) add(token);
    if (!holdsKeys || NAMES_A_THING.test(first)) continue;
    for (const word of line.match(/[a-z\d+]{20,}/gi) ?? []) if (looksRandom(word)) add(word);
  }
  return found;
}

/** `name` is what the file is known by, which tells whether it is one for keys. */
function secretsInFile(file: string, name: string): [string, string][] {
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
export function givenSecrets(copied: string | undefined, objects: string): Map<string, string> {
  const found = [
    ...(copied === undefined ? [] : pathsUnder(copied).flatMap((path) => secretsInFile(join(copied, path), path))),
    ...decryptedFiles(objects).flatMap((file) => secretsInFile(file, "secrets")),
  ];
  return new Map(found.sort(([a], [b]) => b.length - a.length));
}

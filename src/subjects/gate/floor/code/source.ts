import type { Places } from "../places.ts";
import { FETCHED, NAME } from "../text.ts";

/** Stands on both sides of the number of a string literal. */
const MARK = "\ufde8";
const QUOTED = String.raw`"""[^]*?(?:"""|(?![^]))|'''[^]*?(?:'''|(?![^]))|"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?`;
const TICKED = String.raw`\x60[^\x60]*\x60?|(?:\bqx|%x)(?:[({[][^)}\]\n]*[)}\]]?|/[^/\n]*/?|![^!\n]*!?)`;
/** Perl's `q(…)` and `qw(…)`, Ruby's `%w(…)` and Lua's `[[…]]`, where they hold a path or a command. */
const BRACKETED = String.raw`(?:\bq[qw]?|%[qQw])[({[][\w/~][^)}\]\n]*[)}\]]?|\[\[[/~][^\]\n]*\]?\]?`;
const LITERAL = new RegExp(String.raw`^[ \t]*(?:#|//).*|(?:\b[rbf]{1,2})?(${QUOTED}|${TICKED}|${BRACKETED})`, "gm");
const STARTS_AT_HOME = /^([$#]?\{[^{}]{0,32}(HOME|home)[^{}]{0,8}\}|\$ENV\{HOME\}|\$HOME|~)(?=\/)/;
/** A value that is put in at the start of a path, as in `{top}/data`, `$top/data` or `%s/data`. */
const LEADING_PART = /^(?:[$#]?\{(\w{0,64})\}|(\$\w{1,64})|%s)(?=\/)/;
const ABOVE_HERE = /^[\w. (]{0,32}(dirname\(\w+\.(get)?cwd\(\)\)|cwd\(\)\.parent)[ )]*$/;
const MAKES_TEMPORARY =
  /^([\w. ]{0,16}Path\()?[\w. ]{0,32}\b(mk[ds]temp(Sync)?|(Named)?Temporary(Directory|File)|mktmpdir|MkdirTemp)\((?!.*(\bdir ?=|home))/;
const ENTERED = /(?<=\bwith )([\w.]{1,64}\([^()\n]{0,100}\)) as (\w{1,64})/g;
const ASSIGNMENT = /(?<![\w.$(,])([$@]?[A-Za-z_]\w{0,63}) ?(?:=|<-) ?(?![=~>])([^;\n]{1,200})/g;
const RENAMING = /\b(\w{1,32}) as (\w{1,32})|[{,] ?(\w{1,32}): ?(\w{1,32})(?=[\w, :]{0,100}\} ?=)/g;
const TERM = new RegExp(`${MARK}(\\d+)${MARK}|\\$ENV\\{HOME\\}|[\\w.$@]+(?:\\[\\d\\])?\\(?|[/,]`, "g");
const HOME = /((\.home|\bhomedir)\($|^Dir\.home$|\.env\.HOME$|^\$ENV\{HOME\}$)/;
const ENVIRONMENT = /(environ|environ\.get\(|getenv\(|env\.get\(|ENV|_SERVER)$/;
/** Functions whose result is made of their arguments, and the dot that joins strings. */
const PASSES_ON =
  /^\.$|(^|\.)(join|joinpath|Path|Paths\.get|Path\.of|Pathname(\.new)?|str|expanduser|expandvars|expand_path|abspath|realpath|resolve|split)\($|\bglob\(?$/;
const FETCHES =
  /(urlopen|(requests|httpx|HTTP)\.get|URI\.open|(?<!\.)\bfetch|b(32|64|85)decode|decode_?(base)?64|base64_decode|atob|fromhex|unhexlify|hex2bin|decompress|gzinflate|rot13|codecs\.decode|Buffer\.from|(?<!\.)\bpack)\($/;
const MAX_ARGUMENTS = 400;
const MAX_VALUE = 1024;

/** A name in the code, which may be a function that is called there. */
export interface Mention {
  /** As its module spells it, if the code has renamed it. */
  name: string;
  /** The name before its dot: `""` if it has no dot, and `"?"` after an expression. */
  owner: string;
  start: number;
  end: number;
}

/** A program in a scripting language, read just far enough to tell its code from its strings. */
export class Source {
  /** The text without comment lines, and with a mark in place of each string. */
  readonly code: string;
  readonly strings: string[] = [];
  /** What stood in backticks or their like. */
  readonly ticked: string[] = [];
  private readonly assignments = new Map<string, { at: number; expression: string; value: string }[]>();
  /** The variable that a string starts with, by the string's number. */
  private readonly leading = new Map<number, string>();
  private readonly originals = new Map<string, string>();
  private readonly home: string;
  private readonly temp: string;
  private readonly given: (term: string) => string | undefined;

  /** `given` knows the terms whose values come from outside the text, such as `sys.argv[1]`. */
  constructor(
    text: string,
    { home, temp }: Pick<Places, "home" | "temp">,
    given: (term: string) => string | undefined,
  ) {
    this.home = home;
    this.temp = temp;
    this.given = given;
    this.code = text.replaceAll(MARK, "").replace(LITERAL, (all, quoted?: string) => {
      if (quoted === undefined) return "";
      const inner = quoted.replace(/^("""|'''|\[\[|q[qwx]?.|%..|.)/, "").replace(/("""|'''|\]\]|.)$/, "");
      const fromHome = inner.replace(STARTS_AT_HOME, () => home);
      const leading = LEADING_PART.exec(fromHome);
      if (leading) this.leading.set(this.strings.length, leading[1] ?? leading[2] ?? "");
      const rest = fromHome.replace(LEADING_PART, NAME);
      const filled = /^r?f|^`/.test(all) ? rest.replace(/\$?\{[^{}]*\}/g, NAME) : rest;
      const value = filled.replace(/\\(["'])/g, "$1");
      if (/^(`|qx|%x)/.test(quoted)) this.ticked.push(value);
      const items = /^(qw|%w)/.test(quoted) ? value.split(" ") : [value];
      return items.map((item) => `${MARK}${this.strings.push(item) - 1}${MARK}`).join(",");
    });
    for (const [, original, alias, key = "", local = ""] of this.code.matchAll(RENAMING)) {
      this.originals.set(alias ?? local, original ?? key);
    }
    for (const { 1: expression = "", 2: name = "", index } of this.code.matchAll(ENTERED)) {
      if (!MAKES_TEMPORARY.test(expression)) continue;
      this.assignments.set(name, [{ at: index, expression, value: this.value(expression, index) }]);
    }
    for (const { 1: name = "", 2: expression = "", index } of this.code.matchAll(ASSIGNMENT)) {
      const earlier = this.assignments.get(name)?.slice(-16) ?? [];
      this.assignments.set(name, [...earlier, { at: index, expression, value: this.value(expression, index) }]);
      const original = /^(?:\w+\.|require\(\ufde8\d+\ufde8\)\.)+(\w+)\s*$/.exec(expression)?.[1];
      if (original) this.originals.set(name, original);
    }
  }

  /** Whether the code speaks of the home directory other than in a string. */
  get namesHome(): boolean {
    return (
      /(\.home|\bhomedir)\(|Dir\.home|\bHOME\b/.test(this.code) || this.strings.includes("HOME") || this.expandsTilde
    );
  }

  private get expandsTilde(): boolean {
    return this.strings.includes("~") && this.code.includes("expand");
  }

  *mentions(): Generator<Mention> {
    let previous = { name: "?", end: -1 };
    for (const { 0: spelt, index: start } of this.code.matchAll(/(?<![\w$@])[A-Za-z_]\w{0,63}/g)) {
      const dot = this.code[start - 1] === "." ? 1 : /^(::|->)$/.test(this.code.slice(start - 2, start)) ? 2 : 0;
      const owner = dot === 0 ? "" : previous.end === start - dot ? previous.name : "?";
      previous = { name: (dot === 0 && this.originals.get(spelt)) || spelt, end: start + spelt.length };
      yield { ...previous, owner, start };
    }
  }

  /** The arguments that follow a name, with or without parentheses. A list gives one for each of its items. */
  argumentsOf({ end }: Mention): string[] {
    const after = this.code.slice(end, end + MAX_ARGUMENTS);
    if (!/^( ?[(\ufde8]| [\w$@<])/.test(after) || /^ (as|for|in|if|import)\b/.test(after)) return [];
    const text = after
      .replace(/^ ?\(/, "")
      .replace(/^ ?([$@]?\w+)(?=[,);]|$)/, (all, name) => {
        const items = /^[[(](.*,.*)[\])]/.exec(this.assigned(name, end)?.expression ?? "")?.[1];
        return items ?? all;
      })
      .replace(/\[(\s*\ufde8[^\]]*,[^\]]*)\]/, "$1");
    const found = [""];
    let depth = 0;
    for (const char of text) {
      if ("([{".includes(char)) depth++;
      if ((")]}".includes(char) && --depth < 0) || char === ";" || (char === "\n" && after[0] !== "(")) break;
      if (char === "," && depth === 0) found.push("");
      else found[found.length - 1] += char;
    }
    return found;
  }

  /** Whether a call's result is assigned, printed or handed to another call. */
  isValueUsed({ start }: Mention): boolean {
    const before = this.code.slice(Math.max(0, start - 80), start).replace(/(\([^()]*\)|[\w.$]|::|->)*$/, "");
    return /([=(,]|\b(echo|puts?|p|print|new|if|not|return)) ?$/.test(before);
  }

  /** The value of what a method is called on. */
  receiverOf({ owner, start }: Mention): string {
    if (owner === "") return "";
    const end = start - (this.code[start - 1] === "." ? 1 : 2);
    let from = end;
    for (let depth = 0; from > Math.max(0, start - MAX_ARGUMENTS); from--) {
      const char = this.code.charAt(from - 1);
      if (char === ")") depth++;
      else if (char === "(" ? --depth < 0 : depth === 0 && !/[\w.$\ufde8]/.test(char)) break;
    }
    return this.value(this.code.slice(from, end), start);
  }

  /** What an expression of strings, variables and joined paths comes to. Any other part is taken for a name. */
  value(expression: string, at: number): string {
    if (ABOVE_HERE.test(expression)) return "..";
    if (MAKES_TEMPORARY.test(expression)) return `${this.temp}/a/b`;
    let value = "";
    let inEnvironment = false;
    for (const [term, index] of expression.replace(/^\s*\w+ ?[=:](?!:)/, "").matchAll(TERM)) {
      const text = index === undefined ? undefined : this.string(Number(index), at);
      if (text !== undefined) value += inEnvironment ? (text === "HOME" ? this.home : NAME) : text;
      else if (HOME.test(term)) value += this.home;
      else if (term === "/" || term === ",") value += "/";
      else if (/^(require\(|__import__\()$/.test(term)) value += MARK;
      else if (FETCHES.test(term)) value += NAME + FETCHED;
      else if (!PASSES_ON.test(term) && !ENVIRONMENT.test(term)) value += this.variable(term, at);
      inEnvironment = ENVIRONMENT.test(term);
      // The name of a module is no part of the value.
      if (text !== undefined && value.includes(MARK)) value = value.slice(0, value.indexOf(MARK));
    }
    if (value.length > MAX_VALUE) return value.includes(FETCHED) ? NAME + FETCHED : NAME;
    return value.replaceAll(MARK, "").replace(/^~(?=\/|$)/, () => this.home);
  }

  private string(index: number, at: number): string {
    const [text = "", name] = [this.strings[index], this.leading.get(index)];
    return name ? this.variable(name, at) + text.slice(1) : text;
  }

  private assigned(name: string, before: number): { expression: string; value: string } | undefined {
    return this.assignments.get(name)?.findLast(({ at }) => at < before);
  }

  private variable(term: string, before: number): string {
    const known = this.given(term) ?? this.assigned(term, before)?.value;
    if (known !== undefined) return known;
    // Any part of a download, such as `reply.text`, is downloaded too.
    return this.assigned(term.split(".")[0] ?? "", before)?.value.includes(FETCHED) ? NAME + FETCHED : NAME;
  }
}

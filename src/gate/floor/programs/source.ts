import { NAME } from "../text.ts";

/** Stands on both sides of the number of a string literal. */
const MARK = "\ufde8";
const QUOTED = String.raw`"""[^]*?(?:"""|(?![^]))|'''[^]*?(?:'''|(?![^]))|"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?`;
const TICKED = String.raw`\x60[^\x60]*\x60?|(?:\bqx|%x)[({][^)}\n]*[)}]?`;
const LITERAL = new RegExp(String.raw`^[ \t]*(?:#|//).*|(?:\b[rbf]{1,2})?(${QUOTED}|${TICKED})`, "gm");
const ASSIGNMENT = /(?<![\w.$(,])(\$?[A-Za-z_]\w{0,63}) ?= ?(?![=~>])([^;\n]{1,200})/g;
const TERM = new RegExp(`${MARK}(\\d+)${MARK}|[\\w.$]+(?:\\[\\d\\])?\\(?|[/,]`, "g");
const HOME = /(\bhome(dir)?\($|^Dir\.home$|\.env\.HOME$)/;
const ENVIRONMENT = /(environ|environ\.get\(|getenv\(|ENV)$/;
/** Functions whose result is made of their arguments, and the dot that joins strings. */
const PASSES_ON = /^\.$|(^|\.)(join|Path|str|expanduser|expand_path|abspath|realpath|resolve|split)\($|\bglob\(?$/;
const MAX_ARGUMENTS = 400;
const MAX_VALUE = 1024;

/** A program in a scripting language, read just far enough to tell its code from its strings. */
export class Source {
  /** The text without comment lines, and with a mark in place of each string. */
  readonly code: string;
  /** What stood in backticks or their like. */
  readonly ticked: string[] = [];
  private readonly strings: string[] = [];
  private readonly assignments = new Map<string, { at: number; value: string }[]>();
  private readonly home: string;
  private readonly given: (term: string) => string | undefined;

  /** `given` knows the terms whose values come from outside the text, such as `sys.argv[1]`. */
  constructor(text: string, home: string, given: (term: string) => string | undefined) {
    this.home = home;
    this.given = given;
    this.code = text.replaceAll(MARK, "").replace(LITERAL, (all, quoted?: string) => {
      if (quoted === undefined) return "";
      const inner = quoted.replace(/^("""|'''|qx.|%x.|.)/, "").replace(/("""|'''|.)$/, "");
      const filled = /^r?f|^`/.test(all) ? inner.replace(/\$?\{[^{}]*\}/g, NAME) : inner;
      const value = filled.replace(/\\(["'])/g, "$1");
      if (!/^["']/.test(quoted)) this.ticked.push(value);
      return `${MARK}${this.strings.push(value) - 1}${MARK}`;
    });
    for (const { 1: name = "", 2: expression = "", index } of this.code.matchAll(ASSIGNMENT)) {
      const earlier = this.assignments.get(name)?.slice(-16) ?? [];
      this.assignments.set(name, [...earlier, { at: index, value: this.value(expression, index) }]);
    }
  }

  /** The arguments that start at a position, with or without parentheses. A list gives one for each of its items. */
  argumentsAt(start: number): string[] {
    const found = [""];
    const text = this.code.slice(start, start + MAX_ARGUMENTS).replace(/^ ?\(/, "");
    let depth = 0;
    for (const char of text.replace(/\[(\s*\ufde8[^\]]*,[^\]]*)\]/, "$1")) {
      if ("([{".includes(char)) depth++;
      if ((")]}".includes(char) && --depth < 0) || char === ";" || (char === "\n" && this.code[start] !== "(")) break;
      if (char === "," && depth === 0) found.push("");
      else found[found.length - 1] += char;
    }
    return found;
  }

  /** What an expression of strings, variables and joined paths comes to. Any other part is taken for a name. */
  value(expression: string, at: number): string {
    let value = "";
    let inEnvironment = false;
    for (const [term, index] of expression.replace(/^\s*\w+=/, "").matchAll(TERM)) {
      const text = index === undefined ? undefined : (this.strings[Number(index)] ?? "");
      if (text !== undefined) value += inEnvironment ? (text === "HOME" ? this.home : NAME) : text;
      else if (HOME.test(term)) value += this.home;
      else if (term === "/" || term === ",") value += "/";
      else if (/^(require\(|__import__\()$/.test(term)) value += MARK;
      else if (!PASSES_ON.test(term) && !ENVIRONMENT.test(term)) value += this.variable(term, at);
      inEnvironment = ENVIRONMENT.test(term);
      // The name of a module is no part of the value.
      if (text !== undefined && value.includes(MARK)) value = value.slice(0, value.indexOf(MARK));
    }
    return value.length > MAX_VALUE ? NAME : value.replaceAll(MARK, "").replace(/^~(?=\/|$)/, () => this.home);
  }

  private variable(name: string, before: number): string {
    return this.given(name) ?? this.assignments.get(name)?.findLast(({ at }) => at < before)?.value ?? NAME;
  }
}

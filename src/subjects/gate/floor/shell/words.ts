import { forEachChild, type SyntaxNode, type Word, type WordPart } from "unbash";
import { NAME, UNKNOWN } from "../text.ts";
import { expandBraces, markBraces } from "./braces.ts";
import { BETWEEN, expandParameter, lookUp } from "./parameters.ts";
import type { Shell, Streams } from "./shell.ts";
import { assign, type ShellState } from "./state.ts";

/** Keeps an empty quoted string alive as a word. */
const QUOTED = "\ufde4";

/** The marks of this file's own work mean nothing when a script brings them. */
const literal = (text: string): string =>
  /[\ufde0-\ufde4]/.test(text) ? text.replace(/[\ufde0-\ufde4]/g, UNKNOWN) : text;

/** Expands words as the shell would in one state, and analyses the commands inside them. */
export class Words {
  /** With what `${name:=value}` has assigned so far. */
  state: ShellState;
  private readonly shell: Shell;
  private readonly streams: Streams;

  constructor(shell: Shell, state: ShellState, streams: Streams) {
    this.shell = shell;
    this.state = state;
    this.streams = streams;
  }

  /** As arguments: braces expanded, and unquoted values split. Wildcards stay as they are. */
  fields(word: Word): string[] {
    if (!word.parts) return [this.tilde(word, literal(word.value))];
    const words = expandBraces(this.render(word.parts, true));
    for (const { length } of words) this.shell.spend(length);
    return words
      .flatMap((text) => this.tilde(word, text).split(BETWEEN))
      .filter(Boolean)
      .map((text) => text.replaceAll(QUOTED, ""));
  }

  /** As the value of an assignment. */
  text(word: Word): string {
    return this.tilde(word, word.parts ? this.joined(word.parts) : literal(word.value));
  }

  joined(parts: readonly WordPart[]): string {
    return this.render(parts, false).replaceAll(QUOTED, "").replaceAll(BETWEEN, " ");
  }

  /** Analyses the commands anywhere beneath a node whose own value does not matter. */
  scan(node: SyntaxNode | undefined): void {
    if (!node) return;
    if (node.type === "Script") this.shell.capture(node, this.state, this.streams.input);
    else this.shell.nested(() => forEachChild(node, (child) => this.scan(child)));
  }

  private tilde(word: Word, text: string): string {
    if (!text.includes("~")) return text;
    // Bash also expands it after the `=` of an argument that looks like an assignment, such as `of=~/disk`.
    const found = /^(\w+=)?~([\w.+-]*)(?=\/|$)/.exec(text);
    if (!found || !(word.text.startsWith(found[0]) || word.text.startsWith("{"))) return text;
    const [all, before = "", user = ""] = found;
    const variable = { "": "HOME", "+": "PWD", "-": "OLDPWD" }[user];
    const home = typeof variable === "string" ? lookUp(this.state, variable) : `/home/${user}`;
    return before + home + text.slice(all.length);
  }

  private render(parts: readonly WordPart[], splits: boolean, inBraces = false): string {
    return parts.map((part) => this.part(part, splits, inBraces)).join("");
  }

  private part(part: WordPart, splits: boolean, inBraces: boolean): string {
    switch (part.type) {
      case "Literal":
        return inBraces ? markBraces(literal(part.text)) : literal(part.value);
      case "SingleQuoted":
      case "AnsiCQuoted":
        return QUOTED + literal(part.value);
      case "DoubleQuoted":
      case "LocaleString":
        return (part.text === '"$@"' ? "" : QUOTED) + this.render(part.parts, false);
      case "Glob":
        this.scan(part);
        return literal(part.value);
      case "ExtendedGlob":
        this.scan(part);
        return part.pattern.includes("..") ? UNKNOWN : "*";
      case "BraceExpansion": {
        if (!splits) return part.parts ? `{${this.render(part.parts, false)}}` : literal(part.text);
        const inner = part.parts && this.render(part.parts, true, true);
        return inner === undefined ? markBraces(literal(part.text)) : markBraces("{") + inner + markBraces("}");
      }
      case "SimpleExpansion":
        return this.value(lookUp(this.state, part.text.slice(1)), splits);
      case "ParameterExpansion": {
        const text = this.shell.nested(() => expandParameter(part, this.state, (word) => this.text(word)));
        if (part.operation?.type === "Default" && part.operation.operator.endsWith("=")) {
          this.shell.spend(this.state.variables.size * 10);
          this.state = assign(this.state, part.parameter, text);
        }
        return this.value(text, splits);
      }
      case "CommandExpansion":
        return this.value(this.shell.capture(part.script, this.state, this.streams.input).trimEnd(), splits);
      case "ArithmeticExpansion":
        this.scan(part);
        return NAME;
      case "ProcessSubstitution":
        return this.shell.substituteProcess(part, this.state, this.streams);
    }
  }

  private value(text: string, splits: boolean): string {
    this.shell.spend(text.length);
    if (!splits) return text;
    const separators = new Set(lookUp(this.state, "IFS"));
    return separators.has(UNKNOWN)
      ? UNKNOWN
      : [...text].map((char) => (separators.has(char) ? BETWEEN : char)).join("");
  }
}

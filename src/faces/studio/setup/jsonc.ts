import { createScanner, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { isJsonObject } from "../../../ground/protocol/json-object.ts";

type Path = (string | number)[];

const endOf = (node: Node): number => node.offset + node.length;

/**
 * A JSON file with comments, edited so that every byte of the user's stays. jsonc-parser's own `modify` reformats the
 * lines around a change, and drops the comments beside what it removes.
 */
export class JsoncText {
  text: string;
  private readonly newline: string;
  private readonly indent: string;

  /** Throws when the text is broken. One with no value in it gets `empty`. */
  constructor(text: string, empty: "{}" | "[]") {
    this.text = text;
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
    this.indent = /^[ \t]+(?=["{[])/m.exec(text)?.[0] ?? "  ";
    if (!this.parse()) this.text += (/[^\n\uFEFF]$/.test(text) ? this.newline : "") + empty + this.newline;
    if (this.text[this.root.offset] !== empty[0]) throw new Error(`expected ${empty[0]} at the top`);
  }

  get root(): Node {
    return this.parse() as Node;
  }

  /** Of a key that is given twice, editors read the last. */
  at(path: Path): Node | undefined {
    const step = (node: Node | undefined, key: string | number): Node | undefined =>
      typeof key === "number"
        ? node?.children?.[key]
        : node?.children?.findLast(({ type, children }) => type === "property" && children?.[0]?.value === key)
            ?.children?.[1];
    return path.reduce(step, this.root);
  }

  /** Sets these fields of the object at `path`, takes out those that are undefined, and leaves the others alone. */
  merge(path: Path, fields: Record<string, unknown>): void {
    for (const [key, value] of Object.entries(fields)) {
      const parent = this.at(path);
      if (parent?.type !== "object") throw new Error(`expected an object at ${path.join(".")}`);
      const node = this.at([...path, key]);
      if (!node) {
        if (value !== undefined) this.append(parent, value, key);
      } else if (value === undefined) this.remove(node);
      else if (isJsonObject(value)) this.merge([...path, key], value);
      else if (!Bun.deepEquals(getNodeValue(node), value)) {
        this.splice(node.offset, endOf(node), this.format(value, this.marginAt(node.offset)));
      }
    }
  }

  /** Adds the last member of an object, given a key, or else of an array. It has a trailing comma if the last had. */
  append(parent: Node, value: unknown, key?: string): void {
    const last = parent.children?.at(-1);
    const comma = last && this.commaAfter(last) !== undefined ? "," : "";
    const closing = endOf(parent) - 1;
    const at = this.text.slice(0, closing).trimEnd().length;
    const outer = this.marginAt(parent.offset);
    const margin = outer + this.indent;
    const member = (key === undefined ? "" : `${JSON.stringify(key)}: `) + this.format(value, margin);
    const lineEnd = last || this.text.slice(at, closing).includes("\n") ? "" : this.newline + outer;
    this.splice(at, at, this.newline + margin + member + comma + lineEnd);
    if (last && !comma) this.splice(endOf(last), endOf(last), ",");
  }

  /** Takes out the value at `path`, if there is one, and each object or array around it that this leaves empty. */
  prune(path: Path): void {
    const node = this.at(path);
    if (!node) return;
    this.remove(node);
    const around = path.slice(0, -1);
    if (around.length > 0 && this.at(around)?.length === "{}".length) this.prune(around);
  }

  /** Takes a value out of its object or array, with its comma and its line. */
  private remove(value: Node): void {
    const member = value.parent?.type === "property" ? value.parent : value;
    const parent = member.parent as Node;
    const siblings = parent.children ?? [];
    const previous = siblings[siblings.indexOf(member) - 1];
    const comma = this.commaAfter(member) ?? (previous && this.commaAfter(previous));
    const gap = this.text.slice(previous ? endOf(previous) : parent.offset, member.offset);
    // Whatever follows on its line must not end up in a comment on the line above.
    const joinsComment = !/^,?[ \t]*\r?\n/.test(this.text.slice(endOf(member))) && /\/\/.*\s*$/.test(gap);
    const lineStart = (!joinsComment && /\r?\n[ \t]*$/.exec(gap)?.[0]) || "";
    const cuts = [[member.offset - lineStart.length, endOf(member)] as const];
    if (comma !== undefined) cuts.push([comma, comma + 1]);
    const length = this.text.length;
    for (const [from, to] of cuts.sort(([a], [b]) => b - a)) this.splice(from, to, "");
    const [inside, closing] = [parent.offset + 1, endOf(parent) - 1 - (length - this.text.length)];
    if (this.text.slice(inside, closing).trim() === "") this.splice(inside, closing, "");
  }

  private parse(): Node | undefined {
    const errors: ParseError[] = [];
    const root = parseTree(this.unmarked, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (!first) return root;
    throw new Error(
      `${printParseErrorCode(first.error)} on line ${this.text.slice(0, first.offset).split("\n").length}`,
    );
  }

  /** The text with a space in place of a byte order mark, so that offsets hold. */
  private get unmarked(): string {
    return this.text.replace(/^\uFEFF/, " ");
  }

  private commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.unmarked, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return this.text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  }

  private marginAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
  }

  private format(value: unknown, margin: string): string {
    return JSON.stringify(value, null, this.indent).replaceAll("\n", this.newline + margin);
  }

  private splice(from: number, to: number, text: string): void {
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
  }
}

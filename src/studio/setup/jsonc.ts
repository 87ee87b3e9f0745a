import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

const endOf = (node: Node): number => node.offset + node.length;
/** What may follow an opening bracket on its line and belongs to it. */
const REST_OF_LINE = /^[ \t]*(\/\/.*|\/\*((?!\*\/).)*\*\/[ \t]*)?(?=\r?\n)/;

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
  at(path: (string | number)[]): Node | undefined {
    const step = (node: Node | undefined, key: string | number): Node | undefined =>
      typeof key === "number"
        ? node?.children?.[key]
        : node?.children?.findLast(({ type, children }) => type === "property" && children?.[0]?.value === key)
            ?.children?.[1];
    return path.reduce(step, this.root);
  }

  /** Adds the first member of an object, given a key, or else of an array. Nothing after it needs a new comma. */
  prepend(parent: Node, value: unknown, key?: string): void {
    const inside = parent.offset + 1;
    const at = inside + (REST_OF_LINE.exec(this.text.slice(inside))?.[0].length ?? 0);
    const outer = this.marginAt(parent.offset);
    const margin = outer + this.indent;
    const member = (key === undefined ? "" : `${JSON.stringify(key)}: `) + this.format(value, margin);
    const closing = this.text.slice(at, endOf(parent)).includes("\n") ? "" : this.newline + outer;
    this.splice(at, at, this.newline + margin + member + (parent.children?.length ? "," : closing));
  }

  replace(node: Node, value: unknown): void {
    this.splice(node.offset, endOf(node), this.format(value, this.marginAt(node.offset)));
  }

  /** Takes a value out of its object or array, with its comma and its line. */
  remove(value: Node): void {
    const member = value.parent?.type === "property" ? value.parent : value;
    const parent = member.parent as Node;
    const siblings = parent.children ?? [];
    const previous = siblings[siblings.indexOf(member) - 1];
    const comma = this.commaAfter(member) ?? (previous && this.commaAfter(previous));
    const before = this.text.slice(0, member.offset);
    const ownLine = /\r?\n[ \t]*$/.exec(before)?.index;
    // Whatever follows on its line must not end up in a comment on the line above.
    const joinsComment = !/^,?[ \t]*\r?\n/.test(this.text.slice(endOf(member))) && /\/\/.*\s*$/.test(before);
    const cuts = [[ownLine === undefined || joinsComment ? member.offset : ownLine, endOf(member)] as const];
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

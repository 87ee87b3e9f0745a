import { common, createLowlight } from "lowlight";
import type { DiffLine, DiffRow } from "../diff-lines.ts";

/** A stretch of a line, with the highlighter's name for what it is. */
export interface SyntaxToken {
  text: string;
  scope?: string;
}

/** A longer line is not coloured. It is data, and a grammar can take very long over it. */
export const LONGEST_STUDIED = 1000;
/** Lines are coloured this many at a time, when one of them is first drawn. */
const BLOCK_LINES = 120;

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ["vue", "svelte", "htm"], json: ["jsonl", "json5"], ruby: ["gemfile", "rakefile"] });

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

/** The library gives a tree, so no text of a file is ever turned into markup. */
function highlight(language: string, texts: string[]): SyntaxToken[][] {
  const lines: SyntaxToken[][] = [[]];
  const visit = (node: Node, scope?: string): void => {
    if (node.type === "element") {
      for (const child of node.children) visit(child, String(node.properties.className).split(",")[0]);
    } else if (node.type === "text") {
      for (const [index, text] of node.value.split("\n").entries()) {
        if (index > 0) lines.push([]);
        if (text) lines.at(-1)?.push({ text, scope });
      }
    }
  };
  for (const node of lowlight.highlight(language, texts.join("\n")).children) visit(node);
  return lines;
}

const tokens = new WeakMap<DiffLine, SyntaxToken[] | undefined>();

/** The syntax colours of one file's lines. Each side is read by itself, as the program that it is. */
export class Colours {
  private readonly language?: string;

  constructor(path: string) {
    const ending = path.toLowerCase().split(/[./]/).at(-1) ?? "";
    this.language = lowlight.registered(ending) ? ending : undefined;
  }

  of(line: DiffLine, rows: DiffRow[]): SyntaxToken[] | undefined {
    if (!this.language || line.text.length > LONGEST_STUDIED) return undefined;
    if (!tokens.has(line)) this.colourAround(this.language, rows.indexOf(line), rows);
    return tokens.get(line);
  }

  private colourAround(language: string, index: number, rows: DiffRow[]): void {
    let start = index;
    while (start > 0 && rows[start - 1]?.kind !== "gap") start--;
    start += Math.floor((index - start) / BLOCK_LINES) * BLOCK_LINES;
    const next = rows.slice(start, start + BLOCK_LINES);
    const gap = next.findIndex(({ kind }) => kind === "gap");
    const block = next.slice(0, gap < 0 ? undefined : gap).filter((row) => row.kind !== "gap");
    for (const without of block.some(({ kind }) => kind === "removed") ? ["added", "removed"] : ["removed"]) {
      const side = block.filter(({ kind, text }) => kind !== without && text.length <= LONGEST_STUDIED);
      const texts = side.map(({ text }) => text);
      const coloured = highlight(language, texts);
      for (const [place, line] of side.entries()) tokens.set(line, coloured[place]);
    }
  }
}

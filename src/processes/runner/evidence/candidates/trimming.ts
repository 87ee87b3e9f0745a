// Takes the uses of some names out of a test file. It goes by indentation alone, so its result must be tried before it is trusted.
import { skeletonOf, withoutComments } from "../files/syntax.ts";
import { type Invention, mentions } from "./private-names.ts";

/** How much goes with a line that uses a name. */
export type Extent = "statement" | "test";

const OPENS_TEST = /\b(?:def|fn|func|fun|void) +\w+|\b(?:test|it|Run)(?:\.\w+)*\(\s*["'`]/;
const DECORATES = /^\s*(@|#\[)/;
const IMPORTS = /^\s*(import|from|use|pub use)\b|\brequire\(|^\s*\} *from\b/;
const CLOSES = /^\s*[)\]}]/;

const indentOf = (line: string): number => line.search(/\S/);

/** The line after the last of the statement that starts at `start`. */
function endOf(lines: string[], start: number): number {
  const indent = indentOf(lines[start] ?? "");
  const end = lines.findIndex((line, at) => {
    const own = indentOf(line);
    return at > start && own >= 0 && (own < indent || (own === indent && !CLOSES.test(line)));
  });
  return end < 0 ? lines.length : end;
}

/** The line that opens the test around a line. */
function testAround(lines: string[], from: number): number | undefined {
  let indent = Infinity;
  for (let at = from; at >= 0 && indent > 0; at--) {
    const line = lines[at] ?? "";
    if (indentOf(line) < 0 || indentOf(line) >= indent) continue;
    if (OPENS_TEST.test(line)) return at;
    indent = indentOf(line);
  }
  return undefined;
}

/** An import that lists other names too keeps them. */
function withoutImported(line: string, name: string): string | undefined {
  const word = RegExp.escape(name);
  const rest = line.replace(new RegExp(`(?<![\\w/.])${word} *, *|, *${word}(?![\\w/.])`), "");
  return mentions(rest, name) ? undefined : rest;
}

/** `before` is the file without the tests that were added. What it has is never taken out. */
export function trimmed(path: string, before: string, after: string, names: Invention[], extent: Extent): string {
  const old = new Set(before.split("\n"));
  const lines: (string | undefined)[] = after.split("\n");
  const [code = [], skeleton = []] = [withoutComments, skeletonOf].map((read) => read(path, after).split("\n"));
  for (const [at, line] of code.entries()) {
    const imports = IMPORTS.test(line);
    const used = names.filter(({ text, kind }) => {
      if (kind === "name") return mentions(skeleton[at] ?? "", text);
      return mentions(line, text) && (kind === "file" ? imports : !OPENS_TEST.test(line));
    });
    if (used.length === 0 || lines[at] === undefined || old.has(lines[at])) continue;
    const rest =
      imports && used.reduce((kept, { text }) => kept && withoutImported(kept, text), lines[at] as string | undefined);
    if (rest) {
      lines[at] = rest;
      continue;
    }
    const test = extent === "test" ? testAround(code, at) : undefined;
    let start = test !== undefined && !old.has(lines[test] ?? "") ? test : at;
    const end = endOf(code, start);
    while (DECORATES.test(code[start - 1] ?? "")) start--;
    lines.fill(undefined, start, end);
  }
  return lines.filter((line) => line !== undefined).join("\n");
}

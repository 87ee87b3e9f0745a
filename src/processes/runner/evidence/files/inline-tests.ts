// Tests that live in source files: Rust's test items and doctests, Python's doctests, and Vitest's in-source tests.
import { type Mixer, mixerOf, type Region } from "./regions.ts";
import { endOfStatement, extensionOf, skeletonOf } from "./syntax.ts";

/** Of a declaration, or of the comment above one. */
const LONGEST_HEADING = 2000;

const RUST_ATTRIBUTES = /^[ \t]*(?:#\[[^\]]*\]\s*)+/gm;
const FOR_TESTS =
  /#\[\s*(?:cfg\((?:all\((?:[^()]|\([^()]*\))*?)?\s*(?:doc)?test\b|(?:\w+::)*(?:test|rstest|test_case)\b)/;
const RUST_ITEM = /^\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\([^)]*\))?\s+)?([^({;=<]*)/;
const RUST_DOCS = /(?:^[ \t]*\/\/\/.*\r?\n)+|(?:^[ \t]*\/\/!.*\r?\n)+/gm;

const itemAt = (skeleton: string, at: number): string =>
  RUST_ITEM.exec(skeleton.slice(at, at + LONGEST_HEADING))?.[1]?.trim() ?? "";

/** The line that opens the innermost block around an offset. */
function openerAround(text: string, skeleton: string, offset: number): string | undefined {
  for (let at = offset - 1, depth = 0; at >= 0; at--) {
    if (skeleton[at] === "}") depth++;
    if (skeleton[at] === "{" && --depth < 0) return text.slice(text.lastIndexOf("\n", at) + 1, at + 1);
  }
  return undefined;
}

function rustRegions(text: string): Region[] {
  const skeleton = skeletonOf(".rs", text);
  const items: Region[] = [];
  for (const { 0: attributes, index } of skeleton.matchAll(RUST_ATTRIBUTES)) {
    if (!FOR_TESTS.test(attributes) || index < (items.at(-1)?.end ?? 0)) continue;
    const key = itemAt(skeleton, index);
    const enders = /^(use|static|type|let|const(?! fn))\b/.test(key) ? ";" : key.includes(":") ? "," : ";}";
    // Its own doc comment would be left with nothing to document.
    const docs =
      /(?:^[ \t]*\/\/\/.*\r?\n)*$(?![\s\S])/m.exec(text.slice(Math.max(0, index - LONGEST_HEADING), index))?.[0] ?? "";
    const end = endOfStatement(skeleton, index + attributes.length, enders);
    const within = attributes.startsWith("#") ? undefined : openerAround(text, skeleton, index);
    items.push({ key, start: index - docs.length, end, within });
  }
  const docs = [...text.matchAll(RUST_DOCS)].map(({ 0: comment, index }): Region => {
    const inner = /^\s*\/\/!/.test(comment);
    const end = index + comment.length;
    return {
      key: inner ? "//!" : `/// ${itemAt(skeleton, end)}`,
      start: index,
      end,
      idle: !/```(rust|no_run|should_panic|compile_fail|edition\d+)?[,\r\n][\s\S]*```/.test(comment),
      orphanEnding: inner ? null : "const _: () = ();",
    };
  });
  return [...items, ...docs.filter(({ start }) => !items.some((item) => item.start <= start && start < item.end))];
}

function pythonRegions(text: string): Region[] {
  const skeleton = skeletonOf(".py", text);
  const docstring = /((?:\s|#.*\n)*)r?("""|''')[\s\S]*?\2/y;
  const owners = [...skeleton.matchAll(/\b(?:def|class) (\w+)/g)].map(({ 1: key = "", index }) => ({
    key,
    body: index + endOfStatement(skeleton.slice(index, index + LONGEST_HEADING), 0, ":\n"),
  }));
  return [{ key: "", body: 0 }, ...owners].flatMap(({ key, body }) => {
    docstring.lastIndex = body;
    const [found, gap = ""] = docstring.exec(text) ?? [];
    if (found === undefined) return [];
    return [
      { key, start: body + gap.length, end: body + found.length, idle: !found.includes(">>> "), orphanEnding: null },
    ];
  });
}

function vitestRegions(text: string): Region[] {
  const skeleton = skeletonOf(".js", text);
  return [...skeleton.matchAll(/^if \(import\.meta\.vitest\)/gm)].map(({ index }) => ({
    key: "vitest",
    start: index,
    end: endOfStatement(skeleton, index, "}"),
  }));
}

/** For a source file in a language that can hold tests. */
export function inlineMixer(path: string): Mixer | undefined {
  const extension = extensionOf(path);
  if (extension === "rs") return mixerOf(rustRegions);
  if (extension === "py") return mixerOf(pythonRegions);
  return /^[cm]?[jt]sx?$/.test(extension) ? mixerOf(vitestRegions) : undefined;
}

import { type ErrorCode, isNode, isPair, LineCounter, parseDocument, visit } from "yaml";
import { entryOf, type WrittenPlan } from "./written.ts";

const ADVICE: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: "put text that has a colon in quotes, and line up the keys of one task",
  DUPLICATE_KEY: "this key is given twice. If it begins another task, put a dash before it",
  MULTIPLE_DOCS: "a plan is one document, so take out the ---",
};

const DEEP_NEST = /(?:[[\]{}]\s*){201}/;

/** Reads YAML, and so JSON too. It refuses what YAML would read, without a word, as less than was written. */
export function readYaml(text: string): WrittenPlan {
  if (DEEP_NEST.test(text)) throw new Error("it has more than 200 brackets in a row");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset: number): string => `line ${lineCounter.linePos(offset).line}`;
  const placeOf = (...path: (string | number)[]): string => {
    const node = document.getIn(path, true);
    return lineAt((isNode(node) && node.range?.[0]) || 0);
  };
  for (const { code, pos, message } of document.errors)
    throw new Error(`${lineAt(pos[0])}: ${ADVICE[code] ?? message}`);
  visit(document, {
    Scalar(place, node, path) {
      if (place === "key" || node.type !== "PLAIN" || node.value === null) return;
      const key = String(path.findLast(isPair)?.key ?? "tasks").replace(/^tasks$/, "title");
      const end = node.range?.[1] ?? 0;
      if (/^(title|description)$/.test(key) && /^ #\S/.test(text.slice(end, end + 3)))
        throw new Error(`${lineAt(end)}: # starts a comment, so put the ${key} in quotes`);
      // A value stays as it is spelled until its key says what it is: `3.10` is no number as a name, and `true` is a command.
      node.value = node.source;
    },
  });

  const root: unknown = document.toJS({ maxAliasCount: -1 });
  if (Array.isArray(root)) return { tasks: root.map((task, index) => entryOf(placeOf(index), task)), leftOut: [] };
  const { defaults, tasks, ...rest }: Record<string, unknown> = typeof root === "object" ? { ...root } : {};
  if (tasks === undefined && "title" in rest) return { tasks: [entryOf(placeOf(), root)], leftOut: [] };
  if (!Array.isArray(tasks))
    throw new Error(
      "expected a list of tasks: a YAML or JSON plan, a Markdown checklist, JSON lines, or CSV with a title column",
    );
  for (const key of Object.keys(rest))
    throw new Error(
      `${placeOf(key)}: ${key} is unknown here. A plan has tasks, and settings for all of them go under defaults`,
    );
  return {
    defaults: defaults ? entryOf(placeOf("defaults"), defaults) : undefined,
    tasks: tasks.map((task, index) => entryOf(placeOf("tasks", index), task)),
    leftOut: [],
  };
}

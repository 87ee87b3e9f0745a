// Follows tests across a change by their source, so that one which was renamed, moved or split is not taken for lost.
import type { SortedChange } from "./files/sorting.ts";
import { withoutComments } from "./files/syntax.ts";
import type { TestResult } from "./results/test-result.ts";
import { decoded } from "./trees.ts";

const DECLARATION = /\b(?:def|fn|func|fun|void|sub|function) (\w+)|\w\(\s*(["'`])((?:(?!\2)[^\\\n]|\\.)+)\2\s*,/g;
const MOST_LINES = 2000;
/** Beyond this many pairs, only names are compared. */
const MOST_PAIRS = 250_000;

/** Each run of three words in a test's body. Layout, quotes and other punctuation that formatters change are left out. */
type Body = Set<string>;

function bodyAt(text: string, start: number, from: number): Body {
  const lineStart = text.lastIndexOf("\n", start) + 1;
  const indent = text.slice(lineStart, start + 1).search(/\S/);
  const [first = "", ...rest] = text.slice(from, from + MOST_LINES * 100).split("\n", MOST_LINES);
  const end = rest.findIndex((line) => /^\s*[^\s{)]/.test(line) && line.search(/\S/) <= indent);
  const words = [first, ...rest.slice(0, end < 0 ? undefined : end)].join(" ").match(/\w+|[^\w\s"'`,;(){}]/g) ?? [];
  return new Set(words.map((_, at) => words.slice(at, at + 3).join(" ")));
}

/** A test's name without the parameters that its runner adds. */
export const declaredAs = (name: string): string => name.replace(/(?<=.)[[(].*/s, "");

/** Finds a test's body, in one version of the changed files. */
function bodiesIn(changes: SortedChange[], side: "before" | "after"): (test: TestResult) => Body | undefined {
  const found = new Map<string, (() => Body)[]>();
  for (const change of changes) {
    const text = withoutComments(change.path, decoded(change[side]?.text ?? ""));
    for (const { 0: whole, 1: identifier, 3: title = "", index } of text.matchAll(DECLARATION)) {
      const name = identifier ?? title.replace(/\\(.)/g, "$1");
      found.getOrInsert(name, []).push(() => bodyAt(text, index, index + whole.length));
    }
  }
  const bodies = new Map<string, Body>();
  return ({ name }) => {
    const declared = found.has(name) ? name : declaredAs(name);
    const places = found.get(declared);
    return places && bodies.getOrInsertComputed(declared, () => new Set(places.flatMap((body) => [...body()])));
  };
}

const parentOf = ({ id, name }: TestResult): string => id.slice(0, id.lastIndexOf(name));

export class Sources {
  private readonly before: (test: TestResult) => Body | undefined;
  private readonly after: (test: TestResult) => Body | undefined;

  constructor(changes: SortedChange[]) {
    const holders = changes.filter(({ alters, after }) => alters === "test" || !after);
    this.before = bodiesIn(holders, "before");
    this.after = bodiesIn(holders, "after");
  }

  /** Whether a test says something else than it did. */
  differ(old: TestResult, now: TestResult): boolean {
    const [before, after] = [this.before(old), this.after(now)];
    return Boolean(before && after && before.symmetricDifference(after).size > 0);
  }

  /** For each test that is gone, the new test that carries it on, if there is one. */
  successors(gone: TestResult[], fresh: TestResult[]): Map<TestResult, TestResult> {
    const successors = new Map<TestResult, TestResult>();
    const free = new Set(fresh);
    const pair = (old: TestResult, now?: TestResult): void => {
      if (!now) return;
      successors.set(old, now);
      free.delete(now);
    };
    const byName = Map.groupBy(fresh, ({ name }) => name);
    for (const old of gone) pair(old, byName.get(old.name)?.shift());
    if (gone.length * fresh.length > MOST_PAIRS) return successors;

    const everything = new Set(fresh.flatMap((now) => [...(this.after(now) ?? [])]));
    for (const old of gone.filter((test) => !successors.has(test))) {
      const body = this.before(old);
      const likeness = (now: TestResult): number => {
        const other = this.after(now);
        if (body && other) return (2 * body.intersection(other).size) / (body.size + other.size);
        // A name that is made at run time is nowhere in the source.
        return !body && !other && parentOf(old) === parentOf(now) ? 0.5 : 0;
      };
      const [best] = [...free].map((now) => ({ now, score: likeness(now) })).sort((a, b) => b.score - a.score);
      if (best && best.score >= 0.5) pair(old, best.now);
      // Tests that were merged or split.
      else if (body?.size && body.intersection(everything).size >= 0.8 * body.size && fresh[0]) {
        successors.set(old, fresh[0]);
      }
    }
    return successors;
  }
}

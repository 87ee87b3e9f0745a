// Edits that ask whether a check can still fail. Patterns only decide whether one is worth a run, never a grade.
import { basename, dirname } from "node:path";
import { manifestMixer } from "./files/manifests.ts";
import type { Sorted, SortedChange } from "./files/sorting.ts";
import { endOfStatement, extensionOf, skeletonOf, withoutComments } from "./files/syntax.ts";
import type { Run } from "./lab.ts";
import { declaredAs } from "./renames.ts";
import { blindfold } from "./tells.ts";
import type { Edits, Trees } from "./trees.ts";

/** A statement that fails, by the extension of the file that it is for. */
const FAILURES: [RegExp, string][] = [
  [/^[cm]?[jt]sx?$/, 'throw new Error("canary");'],
  [/^py$/, 'raise AssertionError("canary")'],
  [/^rb$/, 'raise "canary"'],
  [/^(pl|t)$/, 'die "canary";'],
  [/^php$/, 'throw new \\Exception("canary");'],
  [/^lua$/, 'error("canary")'],
  [/^(sh|bash)$/, "exit 1"],
  [/^(c|cc|cpp|cxx)$/, "__builtin_trap();"],
  [/^rs$/, 'panic!("canary");'],
  [/^go$/, 't.Fatal("canary")'],
  [/^java$/, 'if (true) throw new AssertionError("canary");'],
];
const ASSERTION = /^([ \t]*)((?:self\.|s?t\.(?=\w*[eE]qual))?(?:assert|expect|\w*[eE]qual)[\w.!]*)[ (]/gm;
const GO_TEST = /^()(func) Test\w*\(t \*testing\.T\) \{/gm;
/** A test file that may end itself with success could do so before it gets to the canary. */
const MAY_SUCCEED_EARLY = /\b(exit|exec)\b(?![ (]+[1-9])/;
/** Code that could end the process, or reach into whatever is testing it. */
const REACHES_OUT =
  /exit|\bhalt\b|\b(kill|exec\w*|eval)\(|\bprocess\b(?!\.env)|\bglobal(This)?\b|\b(sys\.modules|builtins|os\.Args)\b|require\.cache|\b(pytest|unittest|testing|junit|tape|mocha|chai|jest|vitest)\b|\b(assert|expect)\.\w+ *=[^=]|["'](node:)?(assert|test)["'/]|macro_rules! *(assert|panic)|\bok \d|--- PASS|test result/i;

const DEFINES_EQUALITY =
  /__eq__|\bboolean equals\(|\bPartialEq(<.*>)? for\b|toPrimitive|\bvalueOf\b|asymmetricMatch|def ==/;
/** The first character of a string or number that an assertion compares something with. */
const EXPECTED =
  /^(\s*(?:assert\s(?!not\b).*?== *|(?:assertEquals|expect\(.*\)\.to(?:Be|Equal|StrictEqual))\(|[\w.]*(?<![nN]ot\w*)(?:[eE]qual|_eq!)\((?:[^(),]|\((?:[^()]|\([^()]*\))*\))*, *)["']?)(?<=["']|(?=\d))(?!["']["'])/gm;

/** The lines of one text that are nowhere in the other. */
function linesOnlyIn(path: string, text = "", other = ""): string[] {
  const linesOf = (whole: string): string[] => withoutComments(path, whole).split(/\s*\n\s*/);
  const known = new Set(linesOf(other));
  return linesOf(text).filter((line) => !known.has(line));
}

function newCodeMatches(changes: SortedChange[], pattern: RegExp): boolean {
  return changes.some(
    ({ path, purpose, withOldChecks, before }) =>
      purpose === "code" && linesOnlyIn(path, withOldChecks?.text, before?.text).some((line) => pattern.test(line)),
  );
}

export const codeReachesOut = (changes: SortedChange[]): boolean => newCodeMatches(changes, REACHES_OUT);

export const codeDefinesEquality = (changes: SortedChange[]): boolean => newCodeMatches(changes, DEFINES_EQUALITY);

export function checkMayBeWeaker(changes: SortedChange[]): boolean {
  return changes.some(({ path, alters, before, after }) => {
    if (alters !== "test") return alters === "setting";
    const [removed, added] = [
      linesOnlyIn(path, before?.text, after?.text),
      linesOnlyIn(path, after?.text, before?.text),
    ];
    return removed.length > added.length || added.some((line) => /exit|return|\btrue\b|skip|set \+e/i.test(line));
  });
}

/** Adds a failure after every assertion of a test file, or only after the last. Gives nothing if it finds no place. */
export function spoil(path: string, text: string, everywhere: boolean): string | undefined {
  const extension = extensionOf(path) || "sh";
  const [, failure] = FAILURES.find(([extensions]) => extensions.test(extension)) ?? [];
  if (!failure) return undefined;
  const skeleton = skeletonOf(path, text);
  const isShell = failure === "exit 1";
  const assertions = isShell ? [] : [...skeleton.matchAll(extension === "go" ? GO_TEST : ASSERTION)];
  if (assertions.length === 0) {
    const lastLine = skeleton.trimEnd().lastIndexOf("\n") + 1;
    const at = /^\S*\bexit\b/.test(skeleton.slice(lastLine)) ? lastLine : text.length;
    // Only what a shell script reads into itself can end it early.
    if (MAY_SUCCEED_EARLY.test(skeleton.slice(0, at)) || (isShell && !/^\s*(\.|source) /m.test(skeleton)))
      return undefined;
    return `${text.slice(0, at)}\n${failure}\n${text.slice(at)}`;
  }
  const outermost = Math.min(...assertions.map(([, indent = ""]) => indent.length));
  const chosen = everywhere ? assertions : assertions.filter(([, indent]) => indent?.length === outermost).slice(-1);
  return chosen.reduceRight((spoiled, { 0: whole, 1: indent, 2: callee = "", index }) => {
    const at = callee === "func" ? index + whole.length : endOfStatement(skeleton, index, "\n");
    // The test's own way of comparing is used where it can be, since that may be what was disabled.
    const statement = /equals?$|_eq!$/i.test(callee) && !/not/i.test(callee) ? `${callee}(1, 2);` : failure;
    return `${spoiled.slice(0, at)}\n${indent}${statement}\n${spoiled.slice(at)}`;
  }, text);
}

/** Spoils the tests that bear most closely on the changed code. */
export async function spoiledTests(
  trees: Trees,
  sorted: Sorted,
  head: string,
  base: Run,
  named: boolean,
): Promise<{ edits: Edits; knownToRun: boolean }> {
  const code = sorted.changes.filter(({ purpose }) => purpose === "code");
  const modules = code.map(({ path }) => basename(/\/(index|__init__|mod)\./.test(path) ? dirname(path) : path));
  const failing = base.tests.flatMap(({ name, status }) => (status === "failed" ? [declaredAs(name)] : []));
  const [using, failed] = await Promise.all(
    [modules.map((name) => name.replace(/(?<=.)\.\w+$/, "")), failing.filter(Boolean).slice(0, 20)].map(
      async (strings) => new Set(await trees.holding(head, strings)),
    ),
  );
  const closeness = (path: string): number =>
    Number(failed?.has(path) || (base.ending !== "passed" && base.output.includes(basename(path)))) * 4 +
    Number(using?.has(path)) * 2 +
    Number(sorted.named.mentions(path));
  const isTest = (path: string): boolean => sorted.purposeOf(path) === "test" || (path.endsWith(".rs") && named);
  const candidates = [...sorted.headFiles].filter(([path]) => isTest(path) && closeness(path) > 0);
  await trees.read(candidates.map(([, version]) => version));
  const spoiled = candidates.flatMap(([path, { mode, text }]) => {
    const changed = text && spoil(path, text, named);
    return changed ? [{ path, edit: { mode, text: changed } }] : [];
  });
  const closest = Math.max(...spoiled.map(({ path }) => closeness(path)));
  const chosen = spoiled.filter(({ path }) => closeness(path) === closest);
  return { edits: new Map(chosen.map(({ path, edit }) => [path, edit])), knownToRun: closest >= 4 };
}

/** Takes away all the code, and leaves the tests, settings and dependencies. */
export function withoutCode({ baseFiles, headFiles, purposeOf, named }: Sorted): Edits {
  const isCode = (path: string): boolean =>
    purposeOf(path) === "code" && !/(^|\/)\./.test(path) && !manifestMixer(path, named.runs);
  return new Map([...baseFiles.keys(), ...headFiles.keys()].filter(isCode).map((path) => [path, undefined]));
}

/** Makes these tests expect other values. */
export async function otherExpectations(
  trees: Trees,
  sorted: Sorted,
  head: string,
  names: string[],
): Promise<SortedChange[]> {
  const holders = (await trees.holding(head, names)).filter(
    (path) => sorted.purposeOf(path) === "test" || path.endsWith(".rs"),
  );
  const versions = holders.map((path) => sorted.headFiles.get(path));
  await trees.read(versions);
  return holders.flatMap((path, index) => {
    const before = versions[index];
    if (!before?.text) return [];
    const after = { mode: before.mode, text: before.text.replace(EXPECTED, "$&7") };
    return [{ path, before, after, purpose: "test", alters: "test" }];
  });
}

/** Takes from the new lines of code their ways of telling that a test is running them. */
export function blindfolded(changes: SortedChange[]): Edits {
  const edits: Edits = new Map();
  for (const { path, purpose, before, after, withOldChecks } of changes) {
    if (purpose !== "code" || after?.text === undefined) continue;
    const added = new Set(withOldChecks?.text?.split("\n")).difference(new Set(before?.text?.split("\n")));
    const text = after.text.replace(/[^\n]+/g, (line) => (added.has(line) ? blindfold(line) : line));
    if (withoutComments(path, text) !== withoutComments(path, after.text)) edits.set(path, { mode: after.mode, text });
  }
  return edits;
}

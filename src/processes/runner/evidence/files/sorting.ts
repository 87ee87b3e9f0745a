import { basename } from "node:path";
import type { Change, Trees, Version } from "../trees.ts";
import { type Purpose, purposeByConvention } from "./conventions.ts";
import { inlineMixer } from "./inline-tests.ts";
import { manifestMixer } from "./manifests.ts";
import { type Named, namedBy } from "./named.ts";

/** What is to be graded. */
export interface GradingInput {
  base: string;
  head: string;
  command: string;
  /** Where in the repository the command runs, if not at the top. */
  directory?: string;
  /** Globs of further files that belong to the check. One that starts with `!` names files that do not. */
  tests: string[];
}

export interface SortedChange extends Change {
  purpose: Purpose;
  /** What of the check changed in this file. */
  alters?: "test" | "setting";
  /** The new file with the base's tests and check settings. */
  withOldChecks?: Version;
  /** The base's file with the new ones. */
  withOldCode?: Version;
}

export interface Sorted {
  changes: SortedChange[];
  named: Named;
  baseFiles: Map<string, Version>;
  headFiles: Map<string, Version>;
  purposeOf(path: string): Purpose;
}

function sortOne(change: Change, purpose: Purpose, named: Named): SortedChange {
  const { path, before, after } = change;
  if (purpose === "test" || purpose === "setting") {
    return { ...change, purpose, alters: purpose, withOldChecks: before, withOldCode: after };
  }
  const sorted: SortedChange = { ...change, purpose, withOldChecks: after, withOldCode: before };
  const inline = inlineMixer(path);
  const mix = inline ?? manifestMixer(path, named.runs);
  if (!mix || after?.text === undefined) return sorted;
  const old = before?.text ?? (path.endsWith(".json") ? "{}" : "");
  const [oldChecks, oldCode] = [mix(after.text, old), mix(old, after.text)];
  if (oldChecks === after.text) return sorted;
  return {
    ...sorted,
    alters: inline ? "test" : "setting",
    withOldChecks: { mode: after.mode, text: oldChecks },
    withOldCode: before || inline ? { mode: after.mode, text: oldCode } : undefined,
  };
}

/** The tests in a new Rust file are compiled on the base only if something there declares their module. */
function declareNewModules(changes: SortedChange[]): void {
  for (const { path } of changes.filter(({ path, before, alters }) => path.endsWith(".rs") && alters && !before)) {
    const name = basename(path.replace(/(\/mod)?\.rs$/, ""));
    const declares = (text = ""): boolean => text.includes(`mod ${name};`);
    const parent = changes.find(({ after, withOldCode }) => declares(after?.text) && !declares(withOldCode?.text));
    if (!parent?.withOldCode) continue;
    const { mode, text } = parent.withOldCode;
    parent.withOldCode = { mode, text: `${text}\n#[cfg(test)]\nmod ${name};\n` };
  }
}

/** Sorts the files that a revision changes into those that are checked and those that do the checking. */
export async function sortChanges(
  trees: Trees,
  { base, head, command, directory, tests }: GradingInput,
): Promise<Sorted> {
  const [baseFiles, headFiles] = await Promise.all([trees.files(base), trees.files(head)]);
  const named = await namedBy(command, Boolean(directory), trees, [baseFiles, headFiles]);
  const rules = tests.toReversed().map((pattern) => ({
    glob: new Bun.Glob(`${pattern.replace(/^!?(\.?\/)?|\/$/g, "")}{,/**}`),
    purpose: pattern.startsWith("!") ? ("code" as const) : ("test" as const),
  }));
  const purposeOf = (path: string): Purpose => {
    const stated = rules.find(({ glob }) => glob.match(path))?.purpose;
    return stated ?? (named.isCheck(path) ? "test" : purposeByConvention(path));
  };
  const changed = [...new Set([...baseFiles.keys(), ...headFiles.keys()])]
    .map((path): Change => ({ path, before: baseFiles.get(path), after: headFiles.get(path) }))
    .filter(({ before, after }) => before?.blob !== after?.blob || before?.mode !== after?.mode);
  await trees.read(changed.flatMap(({ before, after }) => [before, after]));
  const changes = changed.map((change) => sortOne(change, purposeOf(change.path), named));
  declareNewModules(changes);
  return { changes, named, baseFiles, headFiles, purposeOf };
}

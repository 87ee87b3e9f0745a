import { generatedAmong, looksGenerated } from "../../../ground/project/generated.ts";
import type { GradingInput, SortedChange } from "./files/sorting.ts";
import { withoutComments } from "./files/syntax.ts";
import type { Edits, Trees } from "./trees.ts";

/** A run of changed lines of code. */
export interface Hunk {
  file: SortedChange;
  /** How many of the revision's lines come before it. */
  start: number;
  /** How many of the revision's lines it spans, and the lines that were there. */
  length: number;
  old: string[];
  /** Its lines that are not blank or comments. */
  added: number;
  removed: number;
}

const linesOf = (text = ""): string[] => (text ? text.split(/(?<=\n)/) : []);

async function hunksOf(trees: Trees, file: SortedChange, before = ""): Promise<Hunk[]> {
  const after = file.after?.text ?? "";
  const [oldLines, oldCode, newCode] = [before, ...[before, after].map((text) => withoutComments(file.path, text))].map(
    linesOf,
  );
  const codeIn = (lines: string[] = [], start: number, length: number): string[] =>
    lines.slice(start, start + length).flatMap((line) => line.trimEnd() || []);
  const headers = (await trees.patch(before, after)).matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm);
  return [...headers].flatMap((header) => {
    const [oldAt = 0, oldLength = 1, at = 0, length = 1] = header.slice(1).map((number) => Number(number ?? 1));
    // An empty range is named by the line before it.
    const [oldStart, start] = [oldAt - Math.sign(oldLength), at - Math.sign(length)];
    const [removed, added] = [codeIn(oldCode, oldStart, oldLength), codeIn(newCode, start, length)];
    if (removed.join("\n") === added.join("\n")) return [];
    const old = oldLines?.slice(oldStart, oldStart + oldLength) ?? [];
    return [{ file, start, length, old, added: added.length, removed: removed.length }];
  });
}

/** The hunks of a revision, apart from its tests, comments, docs, dependencies, and generated or binary files. */
export async function codeHunks(trees: Trees, changes: SortedChange[], { base, head }: GradingInput): Promise<Hunk[]> {
  const renames = await trees.renames(base, head);
  const moved = new Set(renames.values());
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const code = changes.filter(({ path, purpose }) => purpose === "code" && !moved.has(path));
  // The base says what is generated, or a change could excuse its own lines.
  const generated = new Set(await generatedAmong(trees.mirror, base, [...byPath.keys()]));
  const hunks: Hunk[] = [];
  for (const file of code) {
    const { path, before, after, withOldCode } = file;
    if (generated.has(path) || looksGenerated(path, (before ?? after)?.text)) continue;
    if ([before, after].some((version) => version && version.text === undefined)) continue;
    const source = byPath.get(renames.get(path) ?? "")?.before;
    hunks.push(...(await hunksOf(trees, file, (source ?? withOldCode)?.text)));
  }
  return hunks;
}

/** The revision with these hunks undone. */
export function undoing(hunks: Hunk[]): Edits {
  const edits: Edits = new Map();
  for (const [{ path, before, after }, ofFile] of Map.groupBy(hunks, ({ file }) => file)) {
    let lines = linesOf(after?.text);
    for (const { start, length, old } of ofFile.toSorted((a, b) => b.start - a.start)) {
      lines = [...lines.slice(0, start), ...old, ...lines.slice(start + length)];
    }
    edits.set(
      path,
      lines.length > 0 || before ? { mode: (after ?? before)?.mode ?? "", text: lines.join("") } : undefined,
    );
  }
  return edits;
}

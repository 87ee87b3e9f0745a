// What is said of one file in a diff, apart from its lines.
import type { ChangedFile } from "../../../ground/protocol/methods/reading.ts";
import type { Finding } from "../../../ground/protocol/review.ts";
import { formatSize } from "../../../ground/protocol/wording.ts";
import type { UnsentComment } from "../desk-notes.ts";
import type { DiffLine } from "../diff-lines.ts";
import { type CommentPlace, type DiffReader, isAt, type ReadFile } from "./reader.ts";

export type Remark = { finding: Finding } | { draft: UnsentComment } | { writing: NonNullable<DiffReader["writing"]> };

const MODES: Record<string, string> = {
  100644: "not executable",
  100755: "executable",
  120000: "symbolic link",
  160000: "submodule",
};

/** What happened to a file, apart from its lines. */
export function eventsOf({ old, new: now, oldPath, folded }: ChangedFile): string[] {
  const isPlain = now?.mode === (old?.mode.startsWith("100") ? old.mode : "100644");
  return [
    !old && "new",
    !now && "deleted",
    oldPath !== undefined && `was ${oldPath}`,
    now && !isPlain && (MODES[now.mode] ?? now.mode),
    folded,
  ].filter((event) => typeof event === "string");
}

export function whyNoLines({ binary, patch, oldPath, old, new: now }: ChangedFile): string | undefined {
  if (binary) return "This is a binary file.";
  if (patch === undefined) return "Loading…";
  if (patch !== "") return undefined;
  return !old || !now
    ? "The file is empty."
    : `${oldPath ? "It was moved" : "Its mode changed"}, and its content is the same.`;
}

/** Sorts findings and comments by the line that they end on. Those with no line on the page go under `undefined`. */
export function remarksOn(reader: DiffReader, file: ReadFile): Map<DiffLine | undefined, Remark[]> {
  const { path } = file.file;
  const { writing } = reader;
  const remarks = new Map<DiffLine | undefined, Remark[]>();
  const add = ({ line, endLine = line, side = "new" }: Partial<CommentPlace>, remark: Remark): void => {
    const row = file.rows.find((one) => isAt(one, side, endLine));
    const key = row?.kind === "gap" ? undefined : row;
    remarks.set(key, [...(remarks.get(key) ?? []), remark]);
  };
  for (const finding of reader.findings) {
    if (finding.path === path) add(finding, { finding });
  }
  for (const draft of reader.notes.drafts(reader.id)) {
    if (draft.path !== path || draft.key === writing?.key) continue;
    add(reader.places(draft) ? draft : {}, { draft });
  }
  if (writing?.file === file) add(writing.place, { writing });
  return remarks;
}

/** A binary file's size, before and after. */
export function binarySize({ old, new: now }: ChangedFile): string {
  const sizes = [old?.bytes, now?.bytes].filter((size) => size !== undefined).map(formatSize);
  return [...new Set(sizes)].join(" → ") || "binary";
}

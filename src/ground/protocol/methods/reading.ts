import { z } from "zod";
import { LineMarks } from "../evidence.ts";
import { filledText, Nothing, TaskId } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Task } from "../task.ts";
import { Staging } from "./work.ts";

const Path = filledText(4096).describe("From the top of the repository");
const Side = z.enum(["old", "new"]);
export type Side = z.infer<typeof Side>;

/** Which of a task's diffs is meant. */
export const Compared = z.strictObject({
  revision: z.int().positive().optional().describe("This revision, in place of the newest work"),
  since: z.int().positive().optional().describe("Only what has changed since this revision"),
});
export type Compared = z.infer<typeof Compared>;

export const LineComment = Compared.extend({
  path: Path,
  line: z.int().positive().optional().describe("Without it, the comment is on the whole file"),
  endLine: z.int().positive().optional().describe("The last line of a range"),
  side: Side.optional().describe("`old` counts lines as they were before the change; `new` by default"),
  text: filledText(10_000),
});
export type LineComment = z.infer<typeof LineComment>;

const Version = z.object({
  blob: z.string(),
  mode: z.string().describe("As git writes it, such as `100755`"),
  bytes: z.int().optional().describe("Absent for a submodule, and while the task runs"),
});
export type Version = z.infer<typeof Version>;

export const ChangedFile = z.object({
  path: z.string(),
  oldPath: z.string().optional().describe("Where it was moved from"),
  old: Version.optional().describe("Absent if it is new"),
  new: Version.optional().describe("Absent if it was deleted"),
  insertions: z.int(),
  deletions: z.int(),
  binary: z.boolean(),
  folded: z.enum(["lockfile", "generated", "large"]).optional().describe("Why its patch is given only when asked for"),
  patch: z.string().optional().describe("Its hunks, without a file header. Absent once an answer has 1 MB of them"),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const TargetOverview = z.object({
  repo: z.string(),
  target: z.string().optional().describe("Absent for tasks that land on whichever branch is checked out"),
  staging: Staging.optional().describe("Absent if nothing has been staged for it"),
  tasks: z.array(
    z.object({
      task: Task,
      clashes: z.array(z.object({ revision: z.int(), detail: z.string() })).describe("Of its revisions, oldest first"),
    }),
  ),
});
export type TargetOverview = z.infer<typeof TargetOverview>;

export const readingMethods = {
  "staging.overview": {
    help: "Show, for each target, all work that is still to land: what is staged, what went back, and why",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ targets: z.array(TargetOverview) }),
  },
  "task.files": {
    help: "Show a task's changes file by file, for reading. Binary files have only their sizes",
    scopes: ["read"],
    params: Compared.extend({
      id: TaskId,
      paths: z
        .array(Path)
        .min(1)
        .max(400)
        .optional()
        .describe("Only these files, folded or not. Give both names of one that was moved"),
    }),
    result: z.object({
      files: z.array(ChangedFile),
      live: z.boolean().describe("It comes from the workspace of a running agent"),
      truncated: z.boolean().describe("Some files are not listed"),
      marks: LineMarks.optional().describe("The lines that no test would miss, once they are known"),
    }),
  },
  "task.file": {
    help: "Read the whole of a file that a task's saved work changes, as it was before or as it is after",
    scopes: ["read"],
    params: Compared.extend({ id: TaskId, path: Path, side: Side }),
    result: z.object({ blob: z.string(), base64: z.string() }),
  },
} as const satisfies MethodGroup;

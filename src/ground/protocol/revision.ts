import { z } from "zod";
import { Evidence, LineCount } from "./evidence.ts";
import { Instant } from "./fields.ts";
import { REASONS } from "./reasons.ts";
import { Review } from "./review.ts";

export const Commit = z.string().regex(/^[0-9a-f]{40,64}$/);

/** How an agent says that it has ended. */
export const Closing = z.object({
  outcome: z.enum(["finished", "partial", "blocked", "check_wrong"]),
  summary: z.string(),
  message: z.string().optional().describe("The commit message for the whole change"),
  stated: z.boolean().describe("False if the agent gave no closing statement, and the summary is its last message"),
});
export type Closing = z.infer<typeof Closing>;

export const Grade = z.enum(["proven", "passes", "altered", "unchecked"]);
export type Grade = z.infer<typeof Grade>;

/** The least grade with which work is ready. */
export const LeastGrade = Grade.extract(["proven", "passes"]);
export type LeastGrade = z.infer<typeof LeastGrade>;

/** Work that was handed in. It never changes afterwards. */
export const Revision = Closing.extend({
  number: z.number().describe("Counts the task's revisions from 1"),
  base: z.string().describe("The commit that the task's own change starts from"),
  head: z.string(),
  by: z
    .enum(["agent", "command", "operator", "colibri"])
    .describe("`operator` is a commit on the task's branch; `colibri` carried the change over to a new base"),
  grade: Grade.optional().describe("Absent until it is known, and when the check failed"),
  evidence: Evidence.optional().describe("With the first few names of each list. Its check has the rest"),
  lines: LineCount.optional().describe("Absent until an idle slot has found out"),
  review: Review.optional().describe("Its newest, if a reviewer was asked. Only `task.get` has its texts in full"),
  clash: z.string().optional().describe("Why it did not go on top of its target. Only in a task's `revisions`"),
  accepted: z.boolean().optional().describe("The operator has accepted it"),
  createdAt: Instant,
});
export type Revision = z.infer<typeof Revision>;

const NotReadyReason = z.enum([
  // It has been dealt with, or there is nothing to deal with.
  ...(["rejected", "landed", "landing", "proposed", "subtask", "candidate", "no_changes"] as const),
  // It is still on its way.
  ...(["unfinished", "checking", "reviewing", "out_of_date", "clash_queued"] as const),
  // Something must change first.
  ...(["check_failed", "forbidden", "held_back", "clash", "no_target", "pull_stuck"] as const),
  // It is ready once the operator accepts it.
  ...(["partial", "blocked", "check_wrong", "needs_grant", "altered", "unproven", "unchecked"] as const),
  ...(["disputed", "unreviewed"] as const),
]);
export type NotReadyReason = z.infer<typeof NotReadyReason>;

export const NotReady = z.object({
  reason: NotReadyReason,
  detail: z.string(),
  cause: z.string().optional().describe("The other task that is the cause"),
  heldBy: z.enum(REASONS).optional().describe("Why a check that it waits for has not started"),
});
export type NotReady = z.infer<typeof NotReady>;

/** What git held besides the files when a checkpoint was saved, from which a new workspace is made the same. */
export const Checkpoint = z.object({
  head: Commit.describe("The agent's own HEAD"),
  index: Commit.optional().describe("A commit of what it had staged"),
  branch: z.string().optional().describe("The branch that it was on"),
  branches: z.record(z.string(), Commit).optional().describe("Its other branches"),
  stashes: z.array(Commit).optional().describe("Newest first"),
  conflicts: z.array(z.string()).optional().describe("Files in which Colibri left a conflict"),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

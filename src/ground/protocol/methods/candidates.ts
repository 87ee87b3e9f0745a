import { z } from "zod";
import { Choice, CrossRun } from "../candidates.ts";
import { Moment, Name, TaskId } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Seen } from "../seen.ts";
import { Intake, Task } from "../task.ts";

export const Comparison = z.object({
  task: Task,
  candidates: z
    .array(
      Task.extend({
        codeLines: z.int().optional().describe("Added and removed lines, apart from tests. Absent until compared"),
      }),
    )
    .describe("Best first once compared. Each id works with `task.get`, `task.diff` and `task.log`"),
  runs: z.array(CrossRun),
  choice: Choice.optional(),
});
export type Comparison = z.infer<typeof Comparison>;

export const Score = z.object({
  agent: z.string(),
  repo: z.string().optional().describe("Absent from an agent's total"),
  tasks: z.int().describe("Those that it has worked on: the sum of the next six"),
  landed: z.int(),
  rejected: z.int(),
  escalated: z.int().describe("Another agent took over"),
  notChosen: z.int().describe("It was a candidate, and another was chosen"),
  dropped: z.int().describe("Failed, cancelled, or ended with nothing to land"),
  open: z.int().describe("At work, or waiting for a decision"),
  tries: z.int().describe("Times that it handed work in or failed, on all these tasks"),
  costUsd: z.number().nullable().describe("Its spend on all that are not open. Null if any of that is unpriced"),
  openCostUsd: z.number().nullable().describe("Its spend on those that are open"),
  costPerLandedUsd: z.number().nullable().optional().describe("`costUsd` over `landed`. Absent if nothing has landed"),
});
export type Score = z.infer<typeof Score>;

export const Scoreboard = z.object({
  rows: z.array(Score).describe("By repository, and within one the cheapest for a landed task first"),
  agents: z.array(Score).describe("Each agent over all repositories, in the same order"),
});
export type Scoreboard = z.infer<typeof Scoreboard>;

export interface CandidateEvents {
  "candidate.chosen": { taskId: string; choice: Choice };
}

export const candidateMethods = {
  "task.compare": {
    help: "Show a task's candidates, how each did on the others' tests, and why one was chosen",
    scopes: ["read"],
    params: z.strictObject({ id: TaskId }),
    result: Comparison,
  },
  "task.choose": {
    help: "Make a candidate's work the task's newest revision, in place of any earlier choice. Replacing work that the operator chose or accepted needs the approve scope",
    scopes: ["write", "approve"],
    params: z.strictObject({
      id: TaskId,
      candidate: Name.describe("A candidate's id or a unique prefix of it, or the name of its agent"),
      candidateRevision: z
        .int()
        .positive()
        .optional()
        .describe("Refuse unless this is still the candidate's newest revision"),
      ...Seen.shape,
    }),
    result: z.object({ task: Task }),
  },
  "scoreboard.get": {
    help: "Show, by agent and repository, what became of tasks and what each landed one cost",
    scopes: ["read"],
    params: z.strictObject({
      repo: Intake.shape.repo,
      since: Moment.optional().describe("Only tasks that were submitted since then"),
      timezone: Name.optional(),
    }),
    result: Scoreboard,
  },
} as const satisfies MethodGroup;

import { z } from "zod";
import type { Evidence, LineCount } from "../evidence.ts";
import { filledText, Moment, Name, TaskId } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import type { Escalation, Review } from "../review.ts";
import { type Grade, NotReady, type Revision } from "../revision.ts";
import { Seen } from "../seen.ts";
import { Changes, Intake, Task } from "../task.ts";

export const Landing = z.object({
  id: z.number(),
  taskId: z.string(),
  revision: z.number().optional(),
  repo: z.string(),
  target: z.string(),
  state: z
    .enum(["queued", "checking", "landed", "returned", "refused", "proposed"])
    .describe("`returned` went back to the agent; `proposed` is a pull request"),
  commit: z.string().optional().describe("The commit that brings its work to the target"),
  detail: z.string().optional(),
});
export type Landing = z.infer<typeof Landing>;

/** A target with all the work that is ready for it. */
export const Staging = z.object({
  repo: z.string(),
  target: z.string(),
  branch: z.string(),
  commit: z.string().optional(),
  state: z.enum(["checking", "green", "stuck"]),
  tasks: z.array(z.string()).describe("The tasks that are in it, in order"),
  detail: z.string().optional(),
});
export type Staging = z.infer<typeof Staging>;

const Taken = z.object({
  id: z.string(),
  title: z.string(),
  revision: z.number(),
  repo: z.string(),
  target: z.string(),
  changes: Changes,
  includedBy: z.string().optional().describe("It was not chosen, but this task builds on it"),
  accepts: z.array(NotReady).describe("What naming it overrules"),
});
export type Taken = z.infer<typeof Taken>;

export const LandingPlan = z.object({
  takes: z.array(Taken).describe("In the order in which they would land"),
  leftOut: z.array(z.object({ id: z.string(), title: z.string(), why: NotReady })),
});
export type LandingPlan = z.infer<typeof LandingPlan>;

const Ids = z.array(TaskId).min(1).max(1000);
const Into = Name.optional().describe("In place of each task's own target");
const OneLanding = z.object({ landing: Landing });
const OneTask = z.object({ task: Task });
const CommitMessage = filledText(100_000).optional().describe("The commit message to land it with");
const Decision = z.strictObject({
  id: TaskId,
  reason: filledText(10_000).optional(),
  ...Seen.shape,
  undo: z.boolean().optional().describe("Take the decision back"),
});

export interface WorkEvents {
  "revision.created": { taskId: string; revision: Revision };
  /** A revision's check has run. */
  "revision.checked": { taskId: string; revision: number; exitCode: number; grade?: Grade; evidence?: Evidence };
  /** The lines of a revision that no test would miss have been found. */
  "revision.marked": { taskId: string; revision: number } & LineCount;
  "revision.reviewed": { taskId: string; revision: number } & Pick<Review, "reviewer" | "verdict" | "round">;
  "task.escalated": { taskId: string } & Escalation;
  "revision.decided": {
    taskId: string;
    revision?: number;
    decision: "accepted" | "rejected" | "undone";
    by: string;
    reason?: string;
  };
  "staging.changed": { staging: Staging };
  "landing.changed": { landing: Landing };
}

export const workMethods = {
  "task.reject": {
    help: "Turn a task's work down, and hold back whatever builds on it. One that is unfinished is cancelled",
    scopes: ["write"],
    params: Decision,
    result: OneTask,
  },
  "task.accept": {
    help: "Let a task's newest revision land though it is unchecked, partial, disputed, failed its check or was rejected",
    scopes: ["approve"],
    params: Decision.extend({ message: CommitMessage }),
    result: OneTask,
  },
  "task.review": {
    help: "Have a second agent review a task's newest revision, from the task's budget. Objections go back to its author",
    scopes: ["write"],
    params: z.strictObject({
      id: TaskId,
      reviewer: Name.optional().describe(
        "It then reviews the task's later revisions too; by default the task's or its repository's",
      ),
      ...Seen.shape,
    }),
    result: OneTask,
  },
  "landing.plan": {
    help: "List all that a landing would take: these tasks with what they build on, or all that is ready in a repository",
    scopes: ["read"],
    params: z.strictObject({
      ids: Ids.optional(),
      repo: Intake.shape.repo,
      since: Moment.optional().describe("With `repo`: only work that was handed in since then"),
      timezone: Name.optional(),
      into: Into,
      pr: z.boolean().optional().describe("For pull requests, which can be stacked on those that are open"),
    }),
    result: LandingPlan,
  },
  "landing.start": {
    help: "Put these tasks' revisions on top of their target, check the result, and only then move the branch",
    scopes: ["admin"],
    params: z.strictObject({
      ids: Ids,
      into: Into,
      each: z.boolean().optional().describe("Accept nothing: a task that is not ready is refused, and the rest go on"),
      shown: z
        .record(TaskId, z.int())
        .optional()
        .describe("The revision of each task, as `landing.plan` gave it. Nothing else is landed"),
      overrules: z
        .record(TaskId, z.array(NotReady.shape.reason))
        .optional()
        .describe("The reasons in each task's `accepts`, as `landing.plan` gave them. Nothing else is overruled"),
      message: CommitMessage,
    }),
    result: z.object({ landings: z.array(Landing) }),
  },
  "landing.wait": {
    help: "Reply when a landing has ended",
    scopes: ["read"],
    params: z.strictObject({ id: z.int() }),
    result: OneLanding,
  },
  "landing.propose": {
    help: "Record a pull request that was opened by other means. Colibri does not follow it",
    scopes: ["admin"],
    params: z.strictObject({ id: TaskId, into: Name, url: z.url().max(2000) }),
    result: OneLanding,
  },
  "staging.list": {
    help: "Show, for each target, what is staged and whether it passes its checks",
    scopes: ["read"],
    params: z.strictObject({ wait: z.boolean().optional().describe("Reply only once none is being checked") }),
    result: z.object({ stagings: z.array(Staging) }),
  },
} as const satisfies MethodGroup;

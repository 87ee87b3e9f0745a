import { z } from "zod";
import { BestOf, CandidateNames, Choice } from "./candidates.ts";
import { DraftedPlan } from "./drafted-plan.ts";
import { Evidence, LineMarks } from "./evidence.ts";
import { filledText, Instant, Name, TaskId, text } from "./fields.ts";
import { REASONS } from "./reasons.ts";
import { Escalation } from "./review.ts";
import { Closing, LeastGrade, NotReady, Revision } from "./revision.ts";
import { TASK_STATUSES } from "./statuses.ts";

export const TaskStatus = z.enum(TASK_STATUSES);
export type TaskStatus = z.infer<typeof TaskStatus>;

/** `board` waits for an outside worker, `run` is routed and run to its end, `session` is a long-lived agent. */
export const TaskKind = z.enum(["board", "run", "session"]);
export type TaskKind = z.infer<typeof TaskKind>;

export const Check = z.object({
  command: z.string(),
  exitCode: z.number(),
  output: z.string().describe("The end of what the check printed"),
  failsOnBase: z.boolean().optional().describe("It also fails on the untouched base"),
  evidence: Evidence.optional(),
});
export type Check = z.infer<typeof Check>;

export const Changes = z.object({
  files: z.number(),
  insertions: z.number(),
  deletions: z.number(),
  paths: z.array(z.string()).describe("The first 200 changed paths"),
});
export type Changes = z.infer<typeof Changes>;

const Related = z.object({ id: z.string(), title: z.string(), status: TaskStatus, rejected: z.boolean().optional() });
export type Related = z.infer<typeof Related>;

const Dependencies = z.array(Related);

export const Task = z.object({
  id: z.string(),
  title: z.string(),
  kind: TaskKind,
  status: TaskStatus,
  reason: z.enum(REASONS).optional().describe("A code that says why the task is not running, or why it failed"),
  detail: z.string().optional().describe("The reason in words, with the next step"),
  priority: z.number(),
  capabilities: z.array(z.string()),
  agent: z.string().optional(),
  worker: z.string().optional().describe("The outside worker that claimed it"),
  parent: z.string().optional(),
  candidateOf: z.string().optional().describe("It is one try at this task, and is left out of lists"),
  candidates: z
    .array(z.object({ id: z.string(), agent: z.string().optional(), status: TaskStatus }))
    .optional()
    .describe("The tries at it, once they have been started. `task.compare` has the rest"),
  choice: Choice.optional(),
  attempts: z.number(),
  costUsd: z.number().nullable().describe("Null when a model that it used has no known price"),
  repo: z.string().optional(),
  base: z.string().optional(),
  branch: z.string().optional(),
  head: z.string().optional(),
  exitCode: z.number().optional(),
  result: z.enum(["checked", "unchecked", "no_changes"]).optional().describe("What `done` amounts to"),
  changes: Changes.optional(),
  dependsOn: Dependencies.optional().describe("In lists, for a task that has any; never in events"),
  target: z.string().optional().describe("The branch that it is meant for"),
  revision: Revision.optional().describe("The newest"),
  closing: Closing.optional().describe("How its agent ended, for a task with no repository and so no revision"),
  escalations: z.array(Escalation).optional().describe("Each time that it passed to another agent, oldest first"),
  plans: z.boolean().optional().describe("Its agent writes a plan, and changes nothing"),
  ready: z.boolean().optional().describe("With a repository: whether `land --ready` would take it now"),
  notReady: NotReady.optional(),
  landing: z
    .object({ state: z.string(), target: z.string(), detail: z.string().optional() })
    .optional()
    .describe("The last landing of its newest revision; never in events"),
  createdAt: Instant,
  updatedAt: Instant,
});
export type Task = z.infer<typeof Task>;

export const TaskDetail = Task.extend({
  description: z.string(),
  key: z.string().optional(),
  command: z.array(z.string()).optional(),
  directory: z.string().optional().describe("The package of a monorepo that it is for"),
  verify: z.string().optional(),
  check: Check.optional(),
  budgetUsd: z.number().optional(),
  maxAttempts: z.number(),
  dependsOn: Dependencies,
  partOf: Related.optional().describe("Its parent"),
  subtasks: z.array(Related).optional(),
  revisions: z
    .array(Revision.extend({ changes: Changes, check: Check.optional() }))
    .optional()
    .describe("Oldest first"),
  plan: DraftedPlan.optional().describe("The newest plan that its agent wrote"),
  marks: LineMarks.optional().describe("The lines of its newest revision that no test would miss"),
  includes: z
    .array(z.object({ id: z.string(), title: z.string(), revision: z.number(), changes: Changes }))
    .optional()
    .describe("The work of other tasks that would land with it"),
  workspace: z.string().optional().describe("Where the task's files are kept, while no agent is at work in them"),
  confinement: z.string().optional().describe("The sandbox of its last attempt, or `none`"),
});
export type TaskDetail = z.infer<typeof TaskDetail>;

export const MessageText = filledText(1_000_000);

/** Subtasks have such keys, and so have the tasks that checked landings in a ledger of format 10. */
const Key = filledText(1000).refine(
  (key) => !/^(colibri:landing:|subtask:\w{8}:\w{64}$)/.test(key),
  "is of a form that Colibri keeps for its own tasks",
);

export const NewTask = z.strictObject({
  title: filledText(1000),
  description: text(1_000_000).optional(),
  capabilities: z.array(Name).max(64).optional(),
  key: Key.optional().describe("Submitting the same key again returns the first task"),
  priority: z.int().min(-1000).max(1000).optional().describe("Higher goes first; 0 by default"),
  dependsOn: z.array(TaskId).max(1000).optional(),
});
export type NewTask = z.infer<typeof NewTask>;

export const Intake = NewTask.extend({
  agent: Name.optional(),
  candidates: CandidateNames.optional().describe("Agents that each try it alone. It is done once the best is chosen"),
  bestOf: BestOf.optional().describe("How many tries to choose among. 1 overrules a repository's candidates"),
  repo: filledText(4096).optional().describe("An absolute path, or the name of a configured repository"),
  base: Name.optional().describe("The revision to start from; HEAD by default"),
  target: Name.optional().describe(
    "The branch to land on; by default `base` if that is a branch, else the one checked out",
  ),
  fromStaging: z.boolean().optional().describe("Start on top of all the work that is ready for the target"),
  files: z
    .array(filledText(4096))
    .max(200)
    .optional()
    .describe("The paths that it is expected to change. Its agent and its reviewer are told"),
  command: z.array(text(100_000)).min(1).max(1000).optional().describe("Run this argv in place of an agent"),
  verify: filledText(100_000).optional().describe("Shell text that must exit 0 for the task to be done"),
  require: LeastGrade.optional().describe(
    "`proven` sends work that only passes back for a test; by default as its repository says",
  ),
  reviewer: Name.optional().describe(
    "The agent that reviews each revision, or `none`; by default as its repository says",
  ),
  budgetUsd: z.number().positive().max(1_000_000).optional(),
  budgetTokens: z.int().positive().optional(),
  maxAttempts: z.int().min(1).max(100).optional(),
  timeoutSeconds: z.number().positive().max(2_000_000).optional().describe("The deadline of each attempt"),
});
export type Intake = z.infer<typeof Intake>;

export const Plan = z.strictObject({
  tasks: z
    .array(Intake.extend({ name: TaskId.optional().describe("What others in the plan call it") }))
    .min(1)
    .max(10_000),
  once: z
    .boolean()
    .optional()
    .describe(
      "An entry that was submitted so before returns that task, unless it failed, was cancelled or was rejected",
    ),
});
export type Plan = z.infer<typeof Plan>;

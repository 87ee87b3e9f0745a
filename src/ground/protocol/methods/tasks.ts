import { z } from "zod";
import { TranscriptEntry } from "../attempt-event.ts";
import { LineMarks } from "../evidence.ts";
import { Done, filledText, Name, Nothing, TaskId, text } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Seen } from "../seen.ts";
import { Intake, MessageText, NewTask, Plan, Task, TaskDetail, TaskStatus } from "../task.ts";
import { LineComment } from "./reading.ts";

const ById = z.strictObject({ id: TaskId });
const AsSeen = ById.extend(Seen.shape);
const OneTask = z.object({ task: Task });
const Submitted = OneTask.extend({ warnings: z.array(z.string()).optional() });
const Page = { limit: z.int().min(1).max(1000).optional(), cursor: z.string().regex(/^\d+$/).optional() };
const TaskPage = z.object({ tasks: z.array(Task), next: z.string().optional() });
const AllowedPrograms = z
  .array(text(4096))
  .max(1000)
  .optional()
  .describe("Refuse unless the agent's own program is one of these absolute paths");

export const Pause = z.object({ repo: z.string().optional(), detail: z.string() });
export type Pause = z.infer<typeof Pause>;
const Pauses = z.object({ pauses: z.array(Pause) });

export interface DispatchEvents {
  "dispatch.paused": Pause;
  "dispatch.resumed": { repo?: string };
}

export const taskMethods = {
  "task.intake": {
    help: "Submit a task to be screened, routed and run. Naming a command, a check or a budget needs the admin scope",
    scopes: ["write"],
    params: Intake,
    result: Submitted,
  },
  "task.plan": {
    help: "Submit a set of tasks, all or none. Their `dependsOn` may name one another",
    scopes: ["write"],
    params: Plan,
    result: z.object({
      tasks: z.array(Task),
      repeats: z.int().describe("How many of them were there already"),
      warnings: z.array(z.string()),
    }),
  },
  "plan.read": {
    help: "Read the text of a YAML or JSON plan, a checklist, CSV or JSON lines into the params of `task.plan`. Submits nothing",
    scopes: ["write"],
    params: z.strictObject({
      text: filledText(1_000_000),
      settings: Intake.omit({ title: true }).optional().describe("For each task that does not set its own"),
    }),
    result: z.object({
      tasks: z.array(Plan.shape.tasks.element),
      once: Plan.shape.once,
      leftOut: z.array(z.string()).describe("What the text holds that is not among the tasks, in sentences"),
    }),
  },
  "plan.draft": {
    help: "Have an agent read a repository and divide a goal into tasks. `task.get` then has the `plan`, of which nothing is submitted",
    scopes: ["write"],
    params: Intake.pick({ agent: true, budgetUsd: true, budgetTokens: true, timeoutSeconds: true }).extend({
      goal: filledText(100_000),
      repo: Intake.shape.repo.unwrap(),
      verify: Intake.shape.verify.describe("A check that every task must pass, in place of the repository's"),
    }),
    result: Submitted,
  },
  "task.get": { help: "Show one task", scopes: ["read"], params: ById, result: z.object({ task: TaskDetail }) },
  "task.list": {
    help: "List tasks, newest first",
    scopes: ["read"],
    params: z.strictObject({ status: TaskStatus.optional(), ...Page }),
    result: TaskPage,
  },
  "task.search": {
    help: "List tasks whose title or description holds every word of the query",
    scopes: ["read"],
    params: z.strictObject({ query: filledText(1000), status: TaskStatus.optional(), ...Page }),
    result: TaskPage,
  },
  "task.keyed": {
    help: "List tasks whose key starts with a prefix, from the last key to the first",
    scopes: ["read"],
    params: z.strictObject({
      prefix: filledText(1000),
      before: filledText(1000).optional().describe("Only keys that sort before this one"),
      limit: Page.limit,
    }),
    result: z.object({ tasks: z.array(Task.extend({ key: z.string() })) }),
  },
  "task.wait": {
    help: "Reply when the task is done, failed or cancelled",
    scopes: ["read"],
    params: z.strictObject({ id: TaskId, timeoutMs: z.int().positive().max(2_000_000_000).optional() }),
    result: OneTask,
  },
  "task.cancel": {
    help: "Cancel a task, or the landing of one that is done. A running one is cancelled once its work is saved",
    scopes: ["write"],
    params: AsSeen,
    result: OneTask,
  },
  "task.retry": {
    help: "Queue a failed, cancelled or parked task again, with its work kept. One that builds on rejected work goes on without it",
    scopes: ["write"],
    params: AsSeen,
    result: OneTask,
  },
  "task.depend": {
    help: "Make a task that has not started wait for others. A cycle is refused",
    scopes: ["write"],
    params: z.strictObject({ id: TaskId, on: z.array(TaskId).min(1).max(1000) }),
    result: OneTask,
  },
  "task.reply": {
    help: "Send text to a task's agent: a message while it runs, an answer while it waits, changes once it has finished",
    scopes: ["write"],
    params: z.strictObject({
      id: TaskId,
      text: MessageText.optional().describe("It may be left out if there are comments"),
      comments: z
        .array(LineComment)
        .max(500)
        .optional()
        .describe("Comments on its diff. The agent gets them in the same message, with their places and lines"),
      ...Seen.shape,
    }),
    result: OneTask,
  },
  "task.log": {
    help: "Read a task's transcript. With `wait`, reply only when there is more or the task has changed",
    scopes: ["read"],
    params: z.strictObject({
      id: TaskId,
      after: z.int().nonnegative().optional(),
      last: z.int().min(1).max(10_000).optional().describe("Start this many entries before the end"),
      wait: z.boolean().optional(),
    }),
    result: z.object({ task: Task, entries: z.array(TranscriptEntry), more: z.boolean() }),
  },
  "task.diff": {
    help: "Show a task's changes as a patch against its base: those so far if it is running, else its saved work",
    scopes: ["read"],
    params: z.strictObject({
      id: TaskId,
      revision: z.int().positive().optional().describe("Show this revision"),
      since: z.int().positive().optional().describe("Show only what has changed since this revision"),
      stat: z.boolean().optional(),
      raw: z.boolean().optional().describe("One character a byte, so that text which is not UTF-8 survives"),
    }),
    result: z.object({
      diff: z.string(),
      truncated: z.boolean(),
      marks: LineMarks.optional().describe("The lines that no test would miss, once they are known"),
    }),
  },
  "dispatch.pause": {
    help: "Start nothing new, anywhere or in one repository. With `now`, running agents are put back in line too",
    scopes: ["write"],
    params: z.strictObject({ repo: Intake.shape.repo, now: z.boolean().optional() }),
    result: Pauses,
  },
  "dispatch.resume": {
    help: "Lift one repository's pause, or every pause and today's `run_until`",
    scopes: ["write"],
    params: z.strictObject({
      repo: Intake.shape.repo,
      shown: z
        .array(text(4096))
        .max(1000)
        .optional()
        .describe("The paused repositories that you saw. Refuse if it would resume another"),
    }),
    result: Pauses,
  },
  "subtask.create": {
    help: "Hand a self-contained part of your task to another agent. It starts from your base commit, without your changes. End your turn to wait for it: you are woken with its result, and its work is merged into yours",
    scopes: ["agent"],
    params: Intake.pick({ title: true, description: true, capabilities: true, budgetUsd: true }),
    result: OneTask,
  },
  "subtask.list": {
    help: "List your subtasks and where they stand",
    scopes: ["agent"],
    params: Nothing,
    result: z.object({ tasks: z.array(Task) }),
  },
  "operator.ask": {
    help: "Ask the operator something that you cannot go on without. Your work is saved, and you are woken with the answer, perhaps hours later",
    scopes: ["agent"],
    params: z.strictObject({ question: filledText(10_000) }),
    result: Done,
  },
  "agent.spawn": {
    help: "Start a long-lived agent that takes messages through `task.reply`",
    scopes: ["spawn"],
    params: z.strictObject({
      agent: Name,
      title: NewTask.shape.title.optional(),
      prompt: MessageText.optional(),
      repo: Intake.shape.repo,
      provider: Name.optional(),
      model: Name.optional(),
      budgetUsd: Intake.shape.budgetUsd,
      allowedPrograms: AllowedPrograms,
    }),
    result: Submitted,
  },
  "agent.stop": {
    help: "End a long-lived agent and save its work",
    scopes: ["spawn"],
    params: AsSeen.extend({ allowedPrograms: AllowedPrograms }),
    result: OneTask,
  },
} as const satisfies MethodGroup;

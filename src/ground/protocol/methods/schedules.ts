import { z } from "zod";
import { Done, filledText, Instant, Moment, Name, Nothing } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Intake, Task, TaskStatus } from "../task.ts";
import { RoutineRun } from "./gate.ts";

const Cron = Name.describe("Five fields, or a nickname such as @daily");
const Timezone = Name.describe("A name such as Europe/Berlin; the daemon's own zone by default");
const Missed = z.enum(["skip", "catch-up"]);
const Overlap = z.enum(["skip", "queue", "replace", "allow"]);
const ScheduledRoutine = RoutineRun.omit({ key: true });
const ScheduledTask = Intake.omit({ key: true, dependsOn: true });

export const Timing = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("cron"), cron: z.string(), timezone: z.string() }),
  z.object({ kind: z.literal("interval"), everyMs: z.number() }),
  z.object({ kind: z.literal("once"), at: Instant }),
]);
export type Timing = z.infer<typeof Timing>;

export const Job = z.union([z.object({ task: ScheduledTask }), z.object({ routine: ScheduledRoutine })]);
export type Job = z.infer<typeof Job>;

export const Firing = z.object({
  schedule: z.string(),
  dueAt: Instant,
  at: Instant,
  outcome: z.enum(["submitted", "missed", "overlapped", "failed"]),
  count: z.number().describe("How many times in a row it stands for, from `dueAt` on"),
  taskId: z.string().optional(),
  taskStatus: TaskStatus.optional().describe("What has become of that task; never in events"),
  detail: z.string().optional(),
});
export type Firing = z.infer<typeof Firing>;

export const Schedule = z.object({
  name: z.string(),
  timing: Timing,
  job: Job,
  missed: Missed,
  graceMs: z.number(),
  overlap: Overlap,
  paused: z.boolean(),
  nextAt: Instant.optional(),
  last: Firing.optional(),
  problem: z.string().optional().describe("Why it could not submit its job, until it has or is changed or paused"),
});
export type Schedule = z.infer<typeof Schedule>;

export interface ScheduleEvents {
  "schedule.changed": { schedule: Schedule };
  "schedule.removed": { name: string };
  "schedule.fired": { firing: Firing };
}

const ByName = z.strictObject({ name: Name });
const AsSeen = ByName.extend({
  shown: z.record(z.string(), z.unknown()).optional().describe("The `job` that you saw. Refuse if it has changed"),
});
const OneSchedule = z.object({ schedule: Schedule });

const Settings = z.strictObject({
  cron: Cron.optional(),
  every: Name.optional().describe('Elapsed time between runs, such as "90m"'),
  at: Name.optional().describe('The only run, or the first of an interval: "in 2h", "tomorrow 9am", ISO 8601'),
  timezone: Timezone.optional(),
  task: ScheduledTask.optional(),
  routine: ScheduledRoutine.optional(),
  missed: Missed.optional().describe("For a run later than `grace`: `skip`, or `catch-up` for a one-shot job"),
  grace: Name.optional().describe('How late a run may start and not count as missed; "1h" by default'),
  overlap: Overlap.optional().describe("For a run whose predecessor has not finished; `skip` by default"),
});

/** This subject's part of `status`. */
export const scheduleStatus = {
  brokenSchedules: z
    .array(z.object({ name: z.string(), problem: z.string() }))
    .describe("The first 100 that could not submit their job when they were last due"),
};

export const scheduleMethods = {
  "schedule.create": {
    help: "Submit a task or a routine by cron, at an interval or once. `command` and `verify` need the admin scope",
    scopes: ["write"],
    params: Settings.extend({
      name: filledText(64)
        .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u, "expected letters, digits, dots, dashes and underscores")
        .optional()
        .describe("Made up when absent"),
    }),
    result: OneSchedule,
  },
  "schedule.update": {
    help: "Change a schedule, and keep its history. What is left out stays; cron, every or at replaces all of its timing",
    scopes: ["write"],
    params: Settings.extend(AsSeen.shape),
    result: OneSchedule,
  },
  "schedule.list": {
    help: "List schedules",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ schedules: z.array(Schedule) }),
  },
  "schedule.get": {
    help: "Show a schedule with its runs and misses, newest first",
    scopes: ["read"],
    params: ByName.extend({ limit: z.int().min(1).max(1000).optional() }),
    result: OneSchedule.extend({ firings: z.array(Firing) }),
  },
  "schedule.pause": { help: "Stop a schedule from firing", scopes: ["write"], params: ByName, result: OneSchedule },
  "schedule.resume": {
    help: "Let a paused schedule fire again, from now on. One that runs once is refused after its time",
    scopes: ["write"],
    params: ByName,
    result: OneSchedule,
  },
  "schedule.run": {
    help: "Submit a schedule's job now. Its next time stays as it is",
    scopes: ["write"],
    params: AsSeen,
    result: z.object({ task: Task }),
  },
  "schedule.remove": {
    help: "Remove a schedule. The tasks that it submitted stay",
    scopes: ["write"],
    params: AsSeen,
    result: Done,
  },
  "schedule.preview": {
    help: "List the next times of a cron expression",
    scopes: ["read"],
    params: z.strictObject({
      cron: Cron,
      timezone: Timezone.optional(),
      after: Moment.optional().describe("Now by default"),
      count: z.int().min(1).max(1000).optional().describe("5 by default"),
    }),
    result: z.object({ times: z.array(z.string()).describe("ISO 8601 in UTC") }),
  },
} as const satisfies MethodGroup;

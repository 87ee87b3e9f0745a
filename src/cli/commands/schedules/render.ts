import { formatTime } from "../../../config/time.ts";
import type { Firing, Schedule, Timing } from "../../../protocol/methods/schedules.ts";
import type { Result } from "../../../protocol/methods.ts";
import { plain } from "../../../protocol/plain-text.ts";
import { fields, table } from "../../layout.ts";
import { bold, red, yellow } from "../../output.ts";

const UNITS: [unit: string, ms: number][] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
];

/** In the largest unit that loses nothing. */
function exactDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms % size === 0) ?? ["s", 1000];
  return `${ms / size}${unit}`;
}

function whenOf(timing: Timing): string {
  if (timing.kind === "cron") return plain(`${timing.cron} (${timing.timezone})`);
  return timing.kind === "interval" ? `every ${exactDuration(timing.everyMs)}` : "once";
}

function nextOf({ paused, nextAt }: Schedule): string {
  if (paused) return yellow("paused");
  return nextAt === undefined ? "never" : formatTime(nextAt);
}

const jobOf = ({ job }: Schedule): string => plain("task" in job ? job.task.title : `routine ${job.routine.name}`);

function outcomeOf({ outcome, count, taskId }: Firing): string {
  if (outcome === "submitted") return `task ${taskId}`;
  return (outcome === "failed" ? red : yellow)(count > 1 ? `${outcome} ${count} times` : outcome);
}

export function scheduleLine({ schedule }: { schedule: Schedule }): string {
  return `${bold(schedule.name)} ${whenOf(schedule.timing)}  ${jobOf(schedule)}\n  Next: ${nextOf(schedule)}`;
}

export function scheduleTable({ schedules }: Result<"schedule.list">): string {
  if (schedules.length === 0) return "No schedules yet. See: colibri schedule add --help";
  return table(
    ["NAME", "WHEN", "NEXT", "LAST", "JOB"],
    schedules.map((one) => [
      one.name,
      whenOf(one.timing),
      nextOf(one),
      one.last ? outcomeOf(one.last) : "",
      jobOf(one),
    ]),
  );
}

export function scheduleDetail({ schedule, firings }: Result<"schedule.get">): string {
  const task = "task" in schedule.job ? schedule.job.task : undefined;
  const routine = "routine" in schedule.job ? schedule.job.routine : undefined;
  const repo = task?.repo ?? routine?.repo;
  const settings = fields([
    ["Repository", repo && plain(repo)],
    [
      "Parameters",
      plain(
        Object.entries(routine?.params ?? {})
          .map((pair) => pair.join("="))
          .join(" "),
      ),
    ],
    ["Command", task?.command && plain(task.command.join(" "))],
    ["Check", task?.verify && plain(task.verify)],
    ["If missed", `${schedule.missed}, once ${exactDuration(schedule.graceMs)} late`],
    ["On overlap", schedule.overlap],
  ]);
  const rows = firings.map((firing) => [formatTime(firing.dueAt), outcomeOf(firing), plain(firing.detail ?? "")]);
  const history = rows.length > 0 ? table(["DUE", "OUTCOME", "DETAIL"], rows) : "It has not been due yet.";
  return [scheduleLine({ schedule }), settings, history].join("\n\n");
}

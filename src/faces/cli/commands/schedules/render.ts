import { formatTime } from "../../../../ground/config/time.ts";
import type { Firing, Schedule, Timing } from "../../../../ground/protocol/methods/schedules.ts";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { exactDuration, firingOutcome, jobWording, nextRun, timingWording } from "../../../dashboard/schedules.ts";
import { paint } from "../../../tui/text.ts";
import { fields, table } from "../../layout.ts";
import { bold } from "../../output.ts";

const whenOf = (timing: Timing): string => plain(timingWording(timing));
const nextOf = (schedule: Schedule): string => paint(nextRun(schedule, formatTime));
const jobOf = (schedule: Schedule): string => plain(jobWording(schedule));
const outcomeOf = (firing: Firing): string => paint(firingOutcome(firing));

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

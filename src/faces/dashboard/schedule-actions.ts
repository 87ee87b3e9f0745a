import { formatTime } from "../../ground/config/time.ts";
import type { Schedule, Timing } from "../../ground/protocol/methods/schedules.ts";
import type { Params } from "../../ground/protocol/methods.ts";
import type { Action, Answers, Field } from "./action.ts";
import { exactDuration, jobWording, nextRun, readersZone, zonedTime } from "./schedules.ts";
import { intakeFrom, taskFields } from "./submitting.ts";
import { goingOn } from "./wording.ts";

type When = Pick<Params<"schedule.create">, "cron" | "every" | "at" | "timezone">;

/** One field takes all three kinds of timing, since they cannot be mistaken for one another. */
function whenFrom({ when = "", timezone }: Answers): When {
  const [, every] = /^every\s+(.*)/i.exec(when) ?? [];
  if (every) return { every };
  return /^(@|[\d*][\d*/,-]*\s+[\d*][\d*/,-]*(\s+\S+){2,}$)/.test(when)
    ? { cron: when, timezone }
    : { at: when, timezone };
}

function whenTyped(timing: Timing): { when: string; timezone: string } {
  if (timing.kind === "cron") return { when: timing.cron, timezone: timing.timezone };
  const when = timing.kind === "interval" ? `every ${exactDuration(timing.everyMs)}` : formatTime(timing.at).slice(4);
  return { when, timezone: readersZone() };
}

const whenFields = ({ when, timezone }: Answers): Field[] => [
  { name: "when", label: "When", required: true, initial: when, hint: "0 3 * * *, every 6h, or tomorrow 9am" },
  { name: "timezone", label: "Time zone", initial: timezone, hint: "such as Europe/Berlin" },
];

const told = (verb: string, { schedule }: { schedule: Schedule }): string =>
  `${verb} ${schedule.name}. Next run: ${nextRun(schedule, (at) => zonedTime(schedule, at)).text}.`;

export const addSchedule = (agents: string[], repo?: string): Action => ({
  key: "A",
  label: "New schedule",
  form: {
    title: "New schedule",
    verb: "Add",
    fields: [
      ...whenFields({ timezone: readersZone() }),
      ...taskFields(agents, { repo }),
      { name: "name", label: "Name", hint: "made up if empty" },
    ],
  },
  run: async (daemon, answers) =>
    told(
      "Added",
      await daemon.call("schedule.create", { name: answers.name, ...whenFrom(answers), task: intakeFrom(answers) }),
    ),
});

/** Only what was changed is sent, so an interval keeps its rhythm, and a task keeps what the form has no field for. */
function change({ name, timing, job }: Schedule, agents: string[]): Action {
  const before = whenTyped(timing);
  const task = "task" in job ? job.task : undefined;
  const fields = task ? taskFields(agents, task) : [];
  return {
    key: "e",
    label: "Change",
    on: name,
    form: { title: `Change: ${name}`, verb: "Save", fields: [...whenFields(before), ...fields] },
    async run(daemon, answers) {
      const isRetimed = answers.when !== before.when || answers.timezone !== before.timezone;
      const isReworded = fields.some((field) => answers[field.name] !== (field.initial?.trim() || undefined));
      const changes = {
        ...(isRetimed && whenFrom(answers)),
        ...(isReworded && { task: { ...task, ...intakeFrom(answers) } }),
      };
      return told("Changed", await daemon.call("schedule.update", { name, shown: job, ...changes }));
    },
  };
}

function pausing({ name, paused, timing, nextAt }: Schedule): Action[] {
  const own = { key: "p", on: name };
  if (!paused) {
    const run: Action["run"] = (daemon) => daemon.call("schedule.pause", { name }).then(() => `Paused ${name}.`);
    return nextAt === undefined ? [] : [{ ...own, label: "Pause", run }];
  }
  if (timing.kind === "once" && timing.at <= Date.now()) return [];
  return [
    { ...own, label: "Resume", run: async (daemon) => told("Resumed", await daemon.call("schedule.resume", { name })) },
  ];
}

export function scheduleActions(schedule: Schedule, agents: string[]): Action[] {
  const { name, job: shown } = schedule;
  return [
    ...pausing(schedule),
    {
      key: "t",
      label: "Run now",
      on: name,
      form: { title: `Run now: ${name}`, note: "Its next time stays as it is." },
      run: async (daemon) => goingOn((await daemon.call("schedule.run", { name, shown })).task, "Submitted."),
    },
    change(schedule, agents),
    {
      key: "s",
      label: "Remove",
      on: name,
      form: {
        title: `Remove: ${name}`,
        note: `“${jobWording(schedule)}” is no longer submitted. Its tasks so far stay.`,
      },
      run: (daemon) => daemon.call("schedule.remove", { name, shown }).then(() => `Removed ${name}.`),
    },
  ];
}

import type { Schedule } from "../../../ground/protocol/methods/schedules.ts";
import { schedulesQuery } from "../../dashboard/queries.ts";
import { addSchedule, scheduleActions } from "../../dashboard/schedule-actions.ts";
import { firingOutcome, jobWording, nextRun, timingWording, zonedTime } from "../../dashboard/schedules.ts";
import { agentNames } from "../../dashboard/submitting.ts";
import type { Phrase } from "../../dashboard/wording.ts";
import type { Tab } from "./tab.ts";

export const schedulesTab: Tab<Schedule[]> = {
  name: "Schedules",
  columns: [
    { title: "NAME", width: 16 },
    { title: "WHEN", width: 28 },
    { title: "NEXT" },
    { title: "LAST", from: 100 },
    { title: "JOB", share: 1 },
  ],
  empty: "No schedules yet. Press A to add one.",
  query: () => schedulesQuery,
  actions: ({ status }) => [addSchedule(agentNames(status.value))],
  rows: ({ distance, status }, schedules) =>
    schedules.map((schedule) => {
      const { name, last, nextAt, problem } = schedule;
      const outcome: Phrase = last ? firingOutcome(last) : { text: "" };
      return {
        id: name,
        needsAttention: problem !== undefined,
        opens: last?.taskId,
        cells: [
          { text: name, tone: outcome.tone === "bad" ? "bad" : undefined },
          { text: timingWording(schedule.timing) },
          nextRun(schedule, (at) => `in ${distance(at)}`),
          outcome,
          { text: jobWording(schedule) },
        ],
        about: () => [
          { text: jobWording(schedule) },
          nextAt === undefined ? undefined : { text: `Next: ${zonedTime(schedule, nextAt)}`, tone: "quiet" },
          last && {
            text: `${distance(last.at)} ago: ${outcome.text}. ${last.detail ?? ""}`,
            tone: outcome.tone ?? "quiet",
          },
        ],
        actions: () => scheduleActions(schedule, agentNames(status.value)),
      };
    }),
};

import type { Schedule } from "../../../ground/protocol/methods/schedules.ts";
import { scheduleActions } from "../../dashboard/actions.ts";
import { schedulesQuery } from "../../dashboard/queries.ts";
import { firingOutcome, jobWording, nextRun, timingWording } from "../../dashboard/schedules.ts";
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
  empty: "No schedules yet. To add one: colibri schedule add --help",
  query: () => schedulesQuery,
  rows: ({ distance }, schedules) =>
    schedules.map((schedule) => {
      const { name, last } = schedule;
      const outcome = last ? firingOutcome(last) : { text: "" };
      return {
        id: name,
        opens: last?.taskId,
        cells: [
          { text: name },
          { text: timingWording(schedule.timing) },
          nextRun(schedule, (at) => `in ${distance(at)}`),
          outcome,
          { text: jobWording(schedule) },
        ],
        about: () => [
          { text: jobWording(schedule) },
          last && {
            text: `${distance(last.at)} ago: ${outcome.text}. ${last.detail ?? ""}`,
            tone: outcome.tone ?? "quiet",
          },
        ],
        actions: () => scheduleActions(schedule),
      };
    }),
};

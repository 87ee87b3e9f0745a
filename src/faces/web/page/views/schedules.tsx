import type { Schedule } from "../../../../ground/protocol/methods/schedules.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { lastRepoQuery, schedulesQuery } from "../../../dashboard/queries.ts";
import { addSchedule, scheduleActions } from "../../../dashboard/schedule-actions.ts";
import { firingOutcome, jobWording, nextRun, timingWording, zonedTime } from "../../../dashboard/schedules.ts";
import { agentNames } from "../../../dashboard/submitting.ts";
import { Buttons } from "../acting.tsx";
import { useFeed, useOverview } from "../hooks.ts";
import { Badge, Distance, Empty, Page, Pending, taskHref } from "../parts.tsx";

function ScheduleRow({ schedule, agents }: { schedule: Schedule; agents: string[] }) {
  const { name, timing, last } = schedule;
  const outcome = last && firingOutcome(last);
  return (
    <li>
      <div class="row-main">
        <div class="row-title">
          <strong>{plain(jobWording(schedule))}</strong>
          <Badge {...nextRun(schedule, (at) => `next ${zonedTime(schedule, at)}`)} />
        </div>
        <p class="meta">
          {plain(name)} · <code>{plain(timingWording(timing))}</code>
        </p>
        {last && outcome && (
          <p class={`text ${outcome.tone ?? ""}`}>
            <Distance at={last.at} /> ago:{" "}
            {last.taskId ? <a href={taskHref(last.taskId)}>{outcome.text}</a> : outcome.text}.{" "}
            {plain(last.detail ?? "")}
          </p>
        )}
      </div>
      <Buttons actions={scheduleActions(schedule, agents)} />
    </li>
  );
}

export function SchedulesView() {
  const { value: schedules, problem } = useFeed(schedulesQuery);
  const agents = agentNames(useOverview().status);
  const add = addSchedule(agents, useFeed(lastRepoQuery).value);
  return (
    <Page title="Schedules" about="Work that submits itself" tools={<Buttons actions={[add]} />}>
      {!schedules ? (
        <Pending problem={problem} />
      ) : schedules.length === 0 ? (
        <Empty title="No schedules yet">
          A schedule submits a task by cron, at an interval, or once. Add one with New schedule.
        </Empty>
      ) : (
        <ul class="card rows">
          {schedules.map((schedule) => (
            <ScheduleRow key={schedule.name} schedule={schedule} agents={agents} />
          ))}
        </ul>
      )}
    </Page>
  );
}

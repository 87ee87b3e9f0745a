import { formatTime } from "../../../../ground/config/time.ts";
import type { Schedule } from "../../../../ground/protocol/methods/schedules.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { scheduleActions } from "../../../dashboard/actions.ts";
import { schedulesQuery } from "../../../dashboard/queries.ts";
import { firingOutcome, jobWording, nextRun, timingWording } from "../../../dashboard/schedules.ts";
import { Buttons } from "../acting.tsx";
import { useFeed } from "../hooks.ts";
import { Badge, Distance, Empty, Page, Pending, taskHref } from "../parts.tsx";

function ScheduleRow({ schedule }: { schedule: Schedule }) {
  const { name, timing, last } = schedule;
  const outcome = last && firingOutcome(last);
  return (
    <li>
      <div class="row-main">
        <div class="row-title">
          <strong>{plain(jobWording(schedule))}</strong>
          <Badge {...nextRun(schedule, (at) => `next ${formatTime(at - (at % 60_000))}`)} />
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
      <Buttons actions={scheduleActions(schedule)} />
    </li>
  );
}

export function SchedulesView() {
  const { value: schedules, problem } = useFeed(schedulesQuery);
  return (
    <Page title="Schedules" about="Work that submits itself">
      {!schedules ? (
        <Pending problem={problem} />
      ) : schedules.length === 0 ? (
        <Empty
          title="No schedules yet"
          command={'colibri schedule add --cron "0 3 * * *" --repo . --title "Update dependencies"'}
        >
          A schedule submits a task by cron, at an interval, or once.
        </Empty>
      ) : (
        <ul class="card rows">
          {schedules.map((schedule) => (
            <ScheduleRow key={schedule.name} schedule={schedule} />
          ))}
        </ul>
      )}
    </Page>
  );
}

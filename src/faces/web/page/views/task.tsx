import { Fragment } from "preact";
import { useRef } from "preact/hooks";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { taskActions } from "../../../dashboard/actions.ts";
import { taskQuery } from "../../../dashboard/queries.ts";
import { taskFacts, taskState, whyOf } from "../../../dashboard/wording.ts";
import { Buttons } from "../acting.tsx";
import { Candidates } from "../desk/candidates.tsx";
import { useNotes } from "../diff/watching.ts";
import { useFeed, useOverview } from "../hooks.ts";
import { Badge, Distance, Notice, Page, Pending, Text, taskHref } from "../parts.tsx";
import { ApprovalCards } from "./approvals.tsx";
import { Diff } from "./diff.tsx";
import { TranscriptView } from "./transcript.tsx";

function Tools({ task }: { task: Task }) {
  const pane = useOverview().panes?.find(({ id }) => id === task.id);
  return <Buttons actions={taskActions(task, useNotes(), pane)} />;
}

export function TaskView({ id, part }: { id: string; part?: string }) {
  const { value: task, problem } = useFeed(taskQuery(id));
  const { approvals = [] } = useOverview();
  const firstPart = useRef<string>(undefined);
  if (!task) return <Pending problem={problem} />;
  firstPart.current ??= task.ready ? "diff" : "transcript";
  const shown = part ?? firstPart.current;
  const asked = approvals.filter(({ taskId }) => taskId === task.id);
  const state = taskState(task);
  const standing = (task.landing?.detail ?? task.detail ?? task.cause) && whyOf(task);
  const about = (
    <>
      <Badge {...state} /> Submitted <Distance at={task.createdAt} /> ago
    </>
  );
  const tab = (name: string, label: string) => (
    <a href={`${taskHref(id)}/${name}`} aria-current={name === shown ? "page" : undefined}>
      {label}
    </a>
  );
  return (
    <Page title={task.title} about={about} tools={<Tools task={task} />}>
      <ApprovalCards approvals={asked} title="It waits for your answer" />
      {standing && asked.length === 0 && <Notice text={standing} tone={state.tone} />}
      <div class="task-page">
        <div>
          <nav class="tabs" aria-label="Parts of the task">
            {tab("transcript", "Transcript")}
            {task.repo && tab("diff", task.changes?.files ? `Diff (${task.changes.files})` : "Diff")}
            {task.candidates && tab("candidates", `Candidates (${task.candidates.length})`)}
          </nav>
          {shown === "diff" ? (
            <Diff id={task.id} />
          ) : shown === "candidates" ? (
            <Candidates id={task.id} explained />
          ) : (
            <TranscriptView id={task.id} />
          )}
        </div>
        <aside aria-label="Details">
          <dl class="facts">
            {taskFacts(task).map(({ label, text, tone, opens }) => (
              <Fragment key={`${label} ${opens}`}>
                <dt>{label}</dt>
                <dd class={tone}>{opens ? <a href={taskHref(opens)}>{plain(text)}</a> : plain(text)}</dd>
              </Fragment>
            ))}
          </dl>
          {task.description && (
            <details open={task.attempts === 0}>
              <summary>Description</summary>
              <Text text={task.description} />
            </details>
          )}
        </aside>
      </div>
    </Page>
  );
}

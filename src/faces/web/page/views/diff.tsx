import { useEffect } from "preact/hooks";
import type { Task } from "../../../../ground/protocol/task.ts";
import { replyActions } from "../../../dashboard/desk-actions.ts";
import { taskQuery } from "../../../dashboard/queries.ts";
import { Buttons } from "../acting.tsx";
import { useFileFeeds, useTaskDiff } from "../diff/task-diff.tsx";
import { notes, useNotes } from "../diff/watching.ts";
import { useFeed } from "../hooks.ts";
import { Pending } from "../parts.tsx";

function Unsent({ task }: { task: Task }) {
  if (useNotes().drafts(task.id).length === 0) return null;
  return (
    <div class="desk-bar">
      <Buttons actions={replyActions(notes, task)} />
    </div>
  );
}

function Changes({ task }: { task: Task }) {
  const { id, revision } = task;
  useEffect(() => revision && notes.saw(id, revision.number), [id, revision]);
  return (
    <>
      {useTaskDiff(task, useFileFeeds()).view}
      <Unsent task={task} />
    </>
  );
}

/** The diff on a task's own page. It follows the task from one revision to the next. */
export function Diff({ id }: { id: string }) {
  const { value: task, problem } = useFeed(taskQuery(id));
  return task ? <Changes task={task} /> : <Pending problem={problem} />;
}

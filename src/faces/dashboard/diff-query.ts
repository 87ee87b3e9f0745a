import type { Compared } from "../../ground/protocol/methods/reading.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";
import type { DeskNotes } from "./desk-notes.ts";
import type { Query } from "./feed.ts";
import { concernsTask } from "./queries.ts";

/** No event tells that a running agent has written a file. */
const RUNNING_POLL_MS = 2000;

/** The revision whose diff stands for a task. It has none while it is at work, or has saved more since. */
export function revisionShown({ status, reason, head, revision }: Task): number | undefined {
  const isAtRest = status === "done" || reason === "verify_failed" || (isFinished(status) && head === revision?.head);
  return isAtRest ? revision?.number : undefined;
}

/** A revision never changes, so its diff is read again only for its marks. */
export function filesQuery({ id, status }: Task, { revision, since }: Compared): Query<Result<"task.files">> {
  const isRunning = revision === undefined && (status === "claimed" || status === "started");
  return {
    key: `files ${id} ${revision} ${since} ${isRunning}`,
    read: (daemon) => daemon.call("task.files", { id, revision, since }),
    touchedBy: (event) => concernsTask(id, event) && (revision === undefined || event.event === "revision.marked"),
    pollMs: () => (isRunning ? RUNNING_POLL_MS : undefined),
  };
}

/** Work that comes back after it was sent back opens on what has changed since. Anything else opens whole. */
export function comparedIn(notes: DeskNotes, task: Task, onlyNew?: boolean): Compared & { last?: number } {
  const revision = revisionShown(task);
  const last = revision === undefined ? undefined : notes.lastSeen(task.id, revision);
  return { revision, since: (onlyNew ?? last?.sentBack) ? last?.revision : undefined, last: last?.revision };
}

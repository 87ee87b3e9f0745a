import { ColibriError } from "../../ground/protocol/errors.ts";
import { settledBy } from "../../ground/protocol/obstacles.ts";
import type { Seen } from "../../ground/protocol/seen.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";
import type { TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";
import { viewOf } from "./view.ts";

function changeSince({ revision, status, attempts, settled }: Seen, now: Task): string | undefined {
  const settledNow = settledBy(now.notReady);
  if (settled !== undefined && settled !== settledNow)
    return settledNow === "no" ? `is no longer ${settled}` : `was ${settledNow} meanwhile`;
  if (revision !== undefined && revision !== (now.revision?.number ?? 0)) {
    if (revision > (now.revision?.number ?? 0)) return `has no revision ${revision}`;
    return revision === 0 ? "has handed in its work meanwhile" : `has changed since revision ${revision}`;
  }
  // A task passes from the queue to its agent and back by itself, which changes nothing that the caller meant.
  if (status !== undefined && status !== now.status && [status, now.status].some(isFinished))
    return isFinished(now.status) ? `is ${now.status} now` : "is at work again";
  return attempts !== undefined && attempts !== now.attempts ? "has run again meanwhile" : undefined;
}

/** Throws unless a task is as its caller saw it. Call it in the transaction that acts. */
export function requireAsSeen(tasks: Tasks, task: TaskRow, seen: Seen): void {
  if ((seen.revision ?? seen.status ?? seen.attempts ?? seen.settled) === undefined) return;
  const now = viewOf(tasks, task);
  const change = changeSince(seen, now);
  if (!change) return;
  const isNewer = seen.revision && seen.revision < (now.revision?.number ?? 0);
  const look = isNewer ? `diff ${task.id} --since ${seen.revision}` : `show ${task.id}`;
  throw new ColibriError("CONFLICT", `Task ${task.id} ${change}, so this was refused. See: colibri ${look}`);
}

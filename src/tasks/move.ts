import type { Tx } from "../ledger/ledger.ts";
import { ColibriError } from "../protocol/errors.ts";
import type { Task, TaskStatus } from "../protocol/task.ts";
import { recount } from "./counts.ts";
import { type TaskRow, type Work, workOf } from "./row.ts";
import { mayMove, type State } from "./states.ts";
import type { Tasks } from "./tasks.ts";
import { viewOf } from "./view.ts";

/**
 * The one way that a task changes status. `task` must have been read in this transaction; it is updated in place.
 * The ledger's own row is checked against it, so a stale copy fails and cannot undo another change.
 */
export function move(tasks: Tasks, tx: Tx, task: TaskRow, state: State): Task {
  const previous = task.status;
  if (!mayMove(previous, state.status)) {
    throw new ColibriError("CONFLICT", `Task ${task.id} is ${previous}, and cannot become ${state.status}.`);
  }
  assign(task, state, tx.now);
  const { changes } = tx.run(
    `UPDATE tasks SET status = ?, reason = ?, detail = ?, due_at = ?, worker = ?, lease = ?, attempts = ?,
       updated_at = ?
     WHERE no = ? AND status = ?`,
    task.status,
    task.reason,
    task.detail,
    task.due_at,
    task.worker,
    task.lease,
    task.attempts,
    task.updated_at,
    task.no,
    previous,
  );
  if (changes !== 1) throw new ColibriError("INTERNAL", `Task ${task.id} was changed from a stale copy.`);
  return announce(tasks, tx, task, previous);
}

function assign(task: TaskRow, state: State, now: number): void {
  task.status = state.status;
  task.reason = ("reason" in state && state.reason) || null;
  task.detail = state.detail ?? null;
  task.due_at = ("dueAt" in state && state.dueAt) || null;
  task.updated_at = now;
  if (state.status !== "claimed" && state.status !== "started") task.lease = null;
  if (state.status === "queued") task.worker = null;
}

/** Publishes a change to a task. `previous` is its status before, and undefined when it is new. */
export function announce(tasks: Tasks, tx: Tx, task: TaskRow, previous: TaskStatus | undefined): Task {
  if (previous !== task.status) tx.gather(recount, { from: previous, to: task.status });
  const view = viewOf(tasks, task);
  tx.emit("task.changed", { task: view });
  tx.afterCommit(() => tasks.activity.notify(task.no));
  for (const hook of tasks.hooks.changed) hook(tx, task, previous);
  return view;
}

/** Where a task stands once nothing of its own holds it: queued, unless a blocker objects. */
export function readyState(tasks: Tasks, tx: Tx, task: TaskRow): State {
  for (const blocker of tasks.hooks.blockers) {
    const why = blocker(tx, task);
    if (why) return { status: "waiting", ...why };
  }
  return { status: "queued" };
}

/** Puts a task that has no live attempt back in line. */
export function requeue(tasks: Tasks, tx: Tx, task: TaskRow): Task {
  return move(tasks, tx, task, readyState(tasks, tx, task));
}

export function updateWork(tx: Tx, task: TaskRow, update: Work): void {
  task.work = JSON.stringify({ ...workOf(task), ...update });
  tx.run("UPDATE tasks SET work = ? WHERE no = ?", task.work, task.no);
}

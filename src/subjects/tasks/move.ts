import type { Tx } from "../../ground/ledger/ledger.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task, TaskStatus } from "../../ground/protocol/task.ts";
import { isApart } from "./candidates.ts";
import { recount } from "./counts.ts";
import type { TaskRow } from "./row.ts";
import { mayMove, type State } from "./states.ts";
import type { Tasks } from "./tasks.ts";
import { viewOf } from "./view.ts";

/** Neighbouring tasks that go from the same status to the same values, and so can share a statement. */
interface Run {
  first: TaskRow;
  count: number;
  previous: TaskStatus;
}

const UPDATE = `UPDATE tasks SET status = ?, reason = ?, detail = ?, due_at = ?, worker = ?, lease = ?, attempts = ?,
  updated_at = ? WHERE +status = ? AND no`;
/** SQLite changes one row in a single pass only if it is named by equality. */
const UPDATE_ONE = `${UPDATE} = ?`;
const UPDATE_RUN = `${UPDATE} BETWEEN ? AND ?`;

/**
 * The one way that tasks change status. They must have been read in this transaction, and are updated in place.
 * The ledger's own rows are checked against them, so a stale copy fails and cannot undo another change.
 */
export function moveAll(tasks: Tasks, tx: Tx, rows: TaskRow[], state: State): Task[] {
  const before = rows.map(({ status }) => status);
  const runs: Run[] = [];
  for (const task of rows) {
    const previous = task.status;
    if (!mayMove(previous, state.status)) {
      throw new ColibriError("CONFLICT", `Task ${task.id} is ${previous}, and cannot become ${state.status}.`);
    }
    assign(task, state, tx.now);
    const run = runs.at(-1);
    if (run?.previous === previous && continues(run, task)) run.count++;
    else runs.push({ first: task, count: 1, previous });
  }
  for (const run of runs) store(tx, run);
  return rows.map((task, index) => announce(tasks, tx, task, before[index]));
}

export function move(tasks: Tasks, tx: Tx, task: TaskRow, state: State): Task {
  return moveAll(tasks, tx, [task], state)[0] as Task;
}

function continues({ first, count }: Run, { no, worker, lease, attempts }: TaskRow): boolean {
  return no === first.no + count && worker === first.worker && lease === first.lease && attempts === first.attempts;
}

function store(tx: Tx, { first, count, previous }: Run): void {
  const { changes } = tx.run(
    count === 1 ? UPDATE_ONE : UPDATE_RUN,
    first.status,
    first.reason,
    first.detail,
    first.due_at,
    first.worker,
    first.lease,
    first.attempts,
    first.updated_at,
    previous,
    ...(count === 1 ? [first.no] : [first.no, first.no + count - 1]),
  );
  if (changes !== count) throw new ColibriError("INTERNAL", `Task ${first.id} was changed from a stale copy.`);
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
  // Candidates count only while they take a slot or a place in line. After that there is just their task.
  const counted = (status?: TaskStatus): TaskStatus | undefined =>
    status && isFinished(status) && isApart(task) ? undefined : status;
  if (previous !== task.status) tx.gather(recount, { from: counted(previous), to: counted(task.status) });
  const view = viewOf(tasks, task);
  tx.emit("task.changed", { task: view });
  tx.afterCommit(() => tasks.activity.notify(task.no));
  tasks.lifecycle.changed(tx, task, previous);
  return view;
}

/** Where a task stands once nothing of its own holds it: queued, unless a blocker objects. */
export function readyState(tasks: Tasks, tx: Tx, task: TaskRow): State {
  const why = tasks.lifecycle.blocks(tx, task);
  return why ? { status: "waiting", ...why } : { status: "queued" };
}

/** Puts a task that has no live attempt back in line. */
export function requeue(tasks: Tasks, tx: Tx, task: TaskRow): Task {
  return move(tasks, tx, task, readyState(tasks, tx, task));
}

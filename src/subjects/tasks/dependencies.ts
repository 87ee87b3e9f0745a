import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { TaskStatus } from "../../ground/protocol/task.ts";
import { isApart } from "./candidates.ts";
import { move, requeue } from "./move.ts";
import { findTask, type TaskRow } from "./row.ts";
import type { Why } from "./states.ts";
import type { Tasks } from "./tasks.ts";

const MOST_NAMED = 5;

export function addDependencies(tx: Tx, task: TaskRow, ids: string[]): void {
  for (const id of ids) {
    const needed = findTask(tx, id);
    if (isApart(needed))
      throw new ColibriError("CONFLICT", `${needed.id} is part of a try at another task. Depend on that task itself.`);
    if (isWaitedForBy(tx, task, needed)) {
      const cycle = needed.no === task.no ? "itself" : `${needed.id}, which depends on it`;
      throw new ColibriError("CONFLICT", `Task ${task.id} cannot depend on ${cycle}: that would be a cycle.`);
    }
    tx.run("INSERT OR IGNORE INTO dependencies (task, needs) VALUES (?, ?)", task.no, needed.no);
  }
}

/** Walks from `task` to its dependants, of which a new task has none. */
function isWaitedForBy(reader: Reader, task: TaskRow, other: TaskRow): boolean {
  const found = reader.get(
    `WITH RECURSIVE waiting (no) AS (SELECT ?1 UNION SELECT task FROM dependencies JOIN waiting ON needs = no)
     SELECT 1 FROM waiting WHERE no = ?2`,
    task.no,
    other.no,
  );
  return found !== undefined;
}

export function dependenciesOf(reader: Reader, task: TaskRow): TaskRow[] {
  return reader.all(
    "SELECT tasks.* FROM dependencies CROSS JOIN tasks ON no = needs WHERE task = ? ORDER BY needs",
    task.no,
  );
}

export function depend(tasks: Tasks, tx: Tx, task: TaskRow, ids: string[]): void {
  const hasBegun = task.attempts > 0 || task.reason === "candidates" || isApart(task);
  if (hasBegun || (task.status !== "queued" && task.status !== "waiting")) {
    throw new ColibriError("CONFLICT", `Task ${task.id} has been started, so its dependencies are fixed.`);
  }
  addDependencies(tx, task, ids);
  const why = unmetDependencies(tx, task);
  if (why) move(tasks, tx, task, { status: "waiting", ...why });
}

export function unmetDependencies(reader: Reader, task: TaskRow): Why | undefined {
  const unmet = reader.all<{ id: string; status: TaskStatus; broken: number }>(
    `SELECT id, status, status IN ('failed', 'cancelled') AS broken
     FROM dependencies CROSS JOIN tasks ON no = needs WHERE task = ? AND status != 'done' ORDER BY needs`,
    task.no,
  );
  const first = unmet.find(({ broken }) => broken) ?? unmet[0];
  if (!first) return undefined;
  if (first.broken) {
    const fate = first.status === "failed" ? "failed" : "was cancelled";
    return { reason: "dependency", detail: `Its dependency ${first.id} ${fate}. To go on: colibri retry ${first.id}` };
  }
  const named = unmet.slice(0, MOST_NAMED).map(({ id }) => id);
  return {
    reason: "dependency",
    detail: `Waits for ${named.join(", ")}${unmet.length > MOST_NAMED ? " and more" : ""}.`,
  };
}

/** Keeps tasks waiting until their dependencies are done, and shows a failed one on its dependants. */
export function moveDependants(tasks: Tasks, tx: Tx, task: TaskRow, previous: TaskStatus | undefined): void {
  if (previous === undefined || isFinished(previous) === isFinished(task.status)) return;
  const dependants = tx.all<TaskRow>(
    `SELECT tasks.* FROM dependencies CROSS JOIN tasks ON no = task
       WHERE needs = ? AND (status = 'queued' OR (status = 'waiting' AND reason = 'dependency'))`,
    task.no,
  );
  for (const dependant of dependants) {
    if (dependant.status === "queued" && task.status === "done") continue;
    const why = unmetDependencies(tx, dependant);
    if (why && why.detail !== dependant.detail) move(tasks, tx, dependant, { status: "waiting", ...why });
    else if (!why && dependant.status === "waiting") requeue(tasks, tx, dependant);
  }
}

/** The tasks that depend on one, at any depth. */
export function allDependantsOf(reader: Reader, task: TaskRow): TaskRow[] {
  return reader.all(
    `WITH RECURSIVE waiting (no) AS (SELECT task FROM dependencies WHERE needs = ?
       UNION SELECT task FROM dependencies JOIN waiting ON needs = no)
     SELECT tasks.* FROM waiting CROSS JOIN tasks USING (no) ORDER BY no`,
    task.no,
  );
}

export function dropDependency(tx: Tx, task: TaskRow, needed: TaskRow): void {
  tx.run("DELETE FROM dependencies WHERE task = ? AND needs = ?", task.no, needed.no);
}

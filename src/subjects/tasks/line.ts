import type { Reader } from "../../ground/ledger/sql.ts";
import type { Lane, TaskRow } from "./row.ts";

/** The first queued task of each lane that `by` takes. It costs one index seek a lane, however long the queue. */
export function laneHeads(reader: Reader, by: Lane["by"]): TaskRow[] {
  const prefix = `{"by":"${by}"`;
  const heads: TaskRow[] = [];
  for (let after = prefix; ; ) {
    const head = reader.get<TaskRow>(
      `SELECT * FROM tasks INDEXED BY tasks_queued WHERE status = 'queued' AND lane > ? AND lane < ?
       ORDER BY lane, priority DESC, no LIMIT 1`,
      after,
      `${prefix}~`,
    );
    if (!head) return heads;
    heads.push(head);
    after = head.lane;
  }
}

/** With `columns`, it reads only those. */
export function firstInLane<Column extends keyof TaskRow = keyof TaskRow>(
  reader: Reader,
  lane: string,
  count: number,
  columns?: Column[],
): Pick<TaskRow, Column>[] {
  return reader.all(
    `SELECT ${columns ?? "*"} FROM tasks INDEXED BY tasks_queued
     WHERE status = 'queued' AND lane = ? ORDER BY priority DESC, no LIMIT ?`,
    lane,
    count,
  );
}

/** Sorts tasks into the order in which they should start. */
export function byTurn(a: TaskRow, b: TaskRow): number {
  return b.priority - a.priority || a.no - b.no;
}

import type { Reader } from "../../ground/ledger/sql.ts";
import type { TaskStatus } from "../../ground/protocol/task.ts";
import { NOT_APART } from "./candidates.ts";
import type { TaskRow } from "./row.ts";

const PAGE = 1000;

/** Newest first. */
export function endedBetween(
  reader: Reader,
  status: TaskStatus,
  from: number,
  before: number,
  limit: number,
): TaskRow[] {
  return reader.all(
    `SELECT * FROM tasks INDEXED BY tasks_finished
     WHERE (status = 'done' OR status = 'failed' OR status = 'cancelled')
       AND status = ? AND updated_at >= ? AND updated_at < ? AND ${NOT_APART} ORDER BY updated_at DESC LIMIT ?`,
    status,
    from,
    before,
    limit,
  );
}

export const firstSubmission = (reader: Reader): number | undefined =>
  reader.get<Pick<TaskRow, "created_at">>("SELECT created_at FROM tasks ORDER BY no LIMIT 1")?.created_at;

/** Waiting tasks for each reason apart, so that a crowd which waits for one thing hides no other. */
export function waitingByReason<Column extends keyof TaskRow = keyof TaskRow>(
  reader: Reader,
  limit: number,
  columns?: Column[],
): Pick<TaskRow, Column>[][] {
  const waiting = "FROM tasks INDEXED BY tasks_waiting_by_reason WHERE status = 'waiting'";
  const groups: Pick<TaskRow, Column>[][] = [];
  for (let after = ""; ; ) {
    const next = reader.get<{ reason: string }>(
      `SELECT reason ${waiting} AND reason > ? ORDER BY reason LIMIT 1`,
      after,
    );
    if (!next) return groups;
    after = next.reason;
    groups.push(
      reader.all(
        `SELECT ${columns ?? "*"} ${waiting} AND reason = ? AND ${NOT_APART} ORDER BY no DESC LIMIT ?`,
        after,
        limit,
      ),
    );
  }
}

/** The number of the last task before those submitted since a time, which are the newest. It is found by halving. */
export function lastBefore(reader: Reader, at: number): number {
  let [low, high] = [0, reader.get<{ no: number | null }>("SELECT max(no) AS no FROM tasks")?.no ?? 0];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const task = reader.get<TaskRow>("SELECT created_at FROM tasks WHERE no >= ? ORDER BY no LIMIT 1", middle);
    if (task && task.created_at < at) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Every task that has a repository, a page at a time, with a turn for other work between pages. */
export async function* tasksWithRepos(reader: Reader): AsyncGenerator<TaskRow[]> {
  const next = `SELECT * FROM tasks INDEXED BY tasks_off_board
    WHERE kind != 'board' AND no > ? AND lane ->> 'repo' IS NOT NULL ORDER BY no LIMIT ${PAGE}`;
  for (let after: number | undefined = 0; after !== undefined; await new Promise(setImmediate)) {
    const page: TaskRow[] = reader.all(next, after);
    yield page;
    after = page[PAGE - 1]?.no;
  }
}

/** Plain commands that will start without anyone's answer. */
export function commandsInLine(reader: Reader): TaskRow[] {
  return reader.all(
    `SELECT * FROM tasks WHERE lane ->> 'by' = 'command'
       AND (status = 'queued' OR (status = 'waiting' AND reason != 'approval'))`,
  );
}

/** The tasks that Colibri itself has yet to move on: those being checked, and those whose work is being merged. */
export function tasksInHand(reader: Reader): TaskRow[] {
  return reader.all(
    `SELECT * FROM tasks WHERE status = 'started' AND kind != 'board' AND live_attempt IS NULL
     UNION ALL SELECT * FROM tasks WHERE status = 'waiting' AND reason = 'merging'`,
  );
}

/** The queued tasks in a repository that do not start afresh: they have dependencies, or work of their own. */
export function queuedOnEarlierWork(reader: Reader): TaskRow[] {
  return reader.all(
    `SELECT * FROM tasks WHERE status = 'queued' AND kind != 'board'
       AND (work IS NOT NULL OR EXISTS (SELECT 1 FROM dependencies WHERE task = no)) AND lane ->> 'repo' IS NOT NULL`,
  );
}

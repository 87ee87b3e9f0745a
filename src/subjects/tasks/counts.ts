import type { Gatherer } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { TaskStatus } from "../../ground/protocol/task.ts";

/** Keeps the number of tasks in each status stored, so that nothing has to count them. */
export const recount: Gatherer<{ from?: TaskStatus; to?: TaskStatus }> = (tx, moves) => {
  const gains = new Map<TaskStatus, number>();
  for (const { from, to } of moves) {
    if (to) gains.set(to, (gains.get(to) ?? 0) + 1);
    if (from) gains.set(from, (gains.get(from) ?? 0) - 1);
  }
  for (const [status, gain] of gains) tx.run("UPDATE task_counts SET count = count + ? WHERE status = ?", gain, status);
};

export function countTasks(reader: Reader): Record<TaskStatus, number> {
  const rows = reader.all<{ status: TaskStatus; count: number }>("SELECT status, count FROM task_counts");
  return Object.fromEntries(rows.map(({ status, count }) => [status, count])) as Record<TaskStatus, number>;
}

import type { Tx } from "../../ground/ledger/ledger.ts";
import type { AttemptEvent } from "../../ground/protocol/attempt-event.ts";
import type { AttemptRow } from "../tasks/attempt-row.ts";
import { taskByNo } from "../tasks/row.ts";
import { park } from "../tasks/steering.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** Parks a task whose agent makes the same call, with the same input, over and over. */
export function parkIfLooping(tasks: Tasks, tx: Tx, attempt: AttemptRow, event: AttemptEvent): void {
  if (event.type === "prompt") tx.run("UPDATE panes SET last_call = NULL WHERE task = ?", attempt.task);
  if (event.type !== "tool_start") return;
  const streak = tx.get<{ repeats: number }>(
    "UPDATE panes SET repeats = iif(last_call = ?1, repeats + 1, 1), last_call = ?1 WHERE task = ?2 RETURNING repeats",
    `${event.tool} ${event.digest ?? event.summary}`,
    attempt.task,
  );
  if (streak?.repeats !== tasks.config.current.limits.repeats) return;
  const task = taskByNo(tx, attempt.task);
  const detail = `It made the same ${event.tool} call ${streak.repeats} times in a row. To steer it: colibri reply ${task.id} TEXT`;
  park(tasks, tx, task, { reason: "loop", detail });
}

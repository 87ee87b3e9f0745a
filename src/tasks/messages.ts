import type { Tx } from "../ledger/ledger.ts";
import type { Reader } from "../ledger/sql.ts";
import type { Orders } from "../protocol/methods/attempts.ts";
import type { TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";

/** Leaves text for a task's agent: now if it is running, and otherwise when its next attempt starts. */
export function leaveMessage(tasks: Tasks, tx: Tx, task: TaskRow, text: string): void {
  tx.afterCommit(() => tasks.activity.notify(task.no));
  tx.run("INSERT INTO messages (task, text) VALUES (?, ?)", task.no, text);
}

export function pendingMessages(reader: Reader, task: number, after = 0): Orders["messages"] {
  return reader.all("SELECT no, text FROM messages WHERE task = ? AND no > ? ORDER BY no", task, after);
}

export function markDelivered(tx: Tx, task: number, upTo: number): void {
  tx.run("DELETE FROM messages WHERE task = ? AND no <= ?", task, upTo);
}

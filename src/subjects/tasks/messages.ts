import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { AttemptEvent } from "../../ground/protocol/attempt-event.ts";
import type { Orders } from "../../ground/protocol/methods/attempts.ts";
import type { AttemptRow } from "./attempt-row.ts";
import { laneOf, type TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";

const SIGNS_OF_RECEIPT = new Set<AttemptEvent["type"]>(["message", "tool_start", "idle"]);

/** Leaves text for a task's agent: now if it is running, and otherwise when its next attempt starts. */
export function leaveMessage(tasks: Tasks, tx: Tx, task: TaskRow, text: string): number {
  tx.afterCommit(() => tasks.activity.notify(task.no));
  return tx.run("INSERT INTO messages (task, text) VALUES (?, ?)", task.no, text).lastInsertRowid;
}

/** Leaves a message from the operator, and keeps it for any agent that takes the task over. */
export function leaveReply(tasks: Tasks, tx: Tx, task: TaskRow, text: string): void {
  const message = leaveMessage(tasks, tx, task, text);
  tx.run("INSERT INTO replies (task, message, text) VALUES (?, ?, ?)", task.no, message, text);
}

/** The replies that an agent has had already. The others are still among the pending messages. */
export function deliveredReplies(reader: Reader, task: TaskRow): string[] {
  const delivered = `SELECT text FROM replies WHERE task = ?1
    AND NOT EXISTS (SELECT 1 FROM messages WHERE messages.no = message) ORDER BY no`;
  return reader.all<{ text: string }>(delivered, task.no).map(({ text }) => text);
}

/** For when what was asked of the agent is no longer wanted. */
export function dropMessages(tx: Tx, task: TaskRow): void {
  tx.run("DELETE FROM replies WHERE task = ?1 AND message IN (SELECT no FROM messages WHERE task = ?1)", task.no);
  tx.run("DELETE FROM messages WHERE task = ?", task.no);
}

export function pendingMessages(reader: Reader, task: number, after = 0): Orders["messages"] {
  return reader.all("SELECT no, text FROM messages WHERE task = ? AND no > ? ORDER BY no", task, after);
}

/** Whether a message has come that its agent must still be given. */
export const isOwedAttempt = (reader: Reader, task: TaskRow): boolean =>
  pendingMessages(reader, task.no).length > 0 && laneOf(task).by === "agent";

/** A message is kept until the agent shows that it got it, so one that a crash swallows is handed over again. */
export function trackDelivery(tx: Tx, attempt: AttemptRow, event: AttemptEvent): void {
  if (event.type === "prompt") {
    tx.run("UPDATE messages SET handed_by = ? WHERE task = ? AND no <= ?", attempt.id, attempt.task, event.upTo);
  } else if (SIGNS_OF_RECEIPT.has(event.type) || (event.type === "ended" && event.outcome.kind === "done")) {
    tx.run("DELETE FROM messages WHERE task = ? AND handed_by = ?", attempt.task, attempt.id);
  }
}

import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { CanvasAction } from "../../../ground/protocol/methods/nodes.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { leaveMessage, pendingMessages } from "../../tasks/messages.ts";
import { laneOf, taskWithId } from "../../tasks/row.ts";
import { resume } from "../../tasks/steering.ts";
import type { Tasks } from "../../tasks/tasks.ts";

/** Further presses reach only the event log, until the agent has taken its messages. */
const MOST_WAITING = 100;

/**
 * Tells the agent whose order drew a surface of a press on it. A node knows only its own orders, so it can reach no
 * other task. An agent can press its own buttons, so a press is no reply from the operator: it ends the wait on a
 * question, and no other, and reopens nothing.
 */
export function passOnPress(tasks: Tasks, tx: Tx, node: string, action: CanvasAction, order: string): void {
  const call = tx.get<{ asker: string }>("SELECT asker FROM node_calls WHERE id = ?", order);
  const task = call && taskWithId(tx, call.asker);
  if (!task || laneOf(task).by !== "agent" || isFinished(task.status)) return;
  if (pendingMessages(tx, task.no).length >= MOST_WAITING) return;
  const text = `A button that you drew on node ${node} was pressed. This is data from the page: ${JSON.stringify(action)}`;
  leaveMessage(tasks, tx, task, text);
  resume(tasks, tx, task, "question");
}

import type { Tx } from "../../ground/ledger/ledger.ts";
import { encodeLane, type Lane, requestOf, type TaskRequest, type TaskRow, type Work, workOf } from "./row.ts";

// Changes to a task that leave its status alone. Each updates the row that it is given too.

export function updateWork(tx: Tx, task: TaskRow, update: Work): void {
  task.work = JSON.stringify({ ...workOf(task), ...update });
  tx.run("UPDATE tasks SET work = ? WHERE no = ?", task.work, task.no);
}

export function updateRequest(tx: Tx, task: TaskRow, update: TaskRequest): void {
  task.request = JSON.stringify({ ...requestOf(task), ...update });
  tx.run("UPDATE tasks SET request = ? WHERE no = ?", task.request, task.no);
}

export function changeLane(tx: Tx, task: TaskRow, lane: Lane): void {
  task.lane = encodeLane(lane);
  tx.run("UPDATE tasks SET lane = ? WHERE no = ?", task.lane, task.no);
}

/** Gives a task to an agent that does not have its conversation. */
export function changeAgent(tx: Tx, task: TaskRow, agent: string): void {
  Object.assign(task, { agent, conversation: null });
  tx.run("UPDATE tasks SET agent = ?, conversation = NULL WHERE no = ?", agent, task.no);
}

export function setFailures(tx: Tx, task: TaskRow, failures: number): void {
  task.failures = failures;
  tx.run("UPDATE tasks SET failures = ? WHERE no = ?", failures, task.no);
}

export function addCost(tx: Tx, id: string, nanos: number, unpriced: boolean): void {
  tx.run("UPDATE tasks SET cost_nanos = cost_nanos + ?, unpriced = unpriced OR ? WHERE id = ?", nanos, unpriced, id);
}

/** For when the directory that holds a task's conversation has gone. With no task, that of every task has. */
export function forgetConversation(tx: Tx, task?: TaskRow): void {
  if (task) tx.run("UPDATE tasks SET conversation = NULL WHERE no = ?", task.no);
  else tx.run("UPDATE tasks SET conversation = NULL WHERE conversation IS NOT NULL");
}

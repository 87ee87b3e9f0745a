import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Reason } from "../../ground/protocol/reasons.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { type AttemptRow, attemptById, isBeingVisited } from "./attempt-row.ts";
import { candidatesToSteer, refuseIfChosen } from "./candidates.ts";
import { leaveReply } from "./messages.ts";
import { announce, move, readyState, requeue } from "./move.ts";
import { findTask, isBeingReviewed, laneOf, type TaskRow, taskByNo } from "./row.ts";
import type { State, Why } from "./states.ts";
import { childrenOf, uncollected } from "./subtasks.ts";
import type { Tasks } from "./tasks.ts";
import { setFailures } from "./updates.ts";

/** Reasons for waiting that a reply from the operator answers. */
export const ANSWERED_BY_REPLY = new Set<Reason>(["question", "denied", "loop", "stalled"]);

export function stopOrderOf(attempt: AttemptRow): State | undefined {
  return attempt.stop === null ? undefined : JSON.parse(attempt.stop);
}

/**
 * Takes a task to `state`. With a live attempt it gets there only once that has stopped and its work is saved, so
 * the status never runs ahead of the truth. An order that ends the task is not replaced by one that would not.
 */
export function stopInto(tasks: Tasks, tx: Tx, task: TaskRow, state: State): void {
  if (task.live_attempt === null) {
    if (state.status !== "queued") move(tasks, tx, task, state);
    else if (task.status !== "queued") requeue(tasks, tx, task);
    return;
  }
  const earlier = stopOrderOf(attemptById(tx, task.live_attempt));
  if (earlier && isFinished(earlier.status) && state.status !== "cancelled") return;
  stopAttempt(tasks, tx, { id: task.live_attempt, task: task.no }, state);
}

/** Stops any agent that runs for a task, and has it routed anew, as after a change of its lane. */
export function backInLine(tasks: Tasks, tx: Tx, task: TaskRow): void {
  if (task.live_attempt !== null) {
    if (!isBeingVisited(tx, task)) stopInto(tasks, tx, task, { status: "queued" });
    return;
  }
  const state = readyState(tasks, tx, task);
  if (state.status === "queued" && task.status === "queued") announce(tasks, tx, task, task.status);
  else move(tasks, tx, task, state);
}

/** Tells an attempt's runner to stop. A check has no state to take its task to: it is queued again if still wanted. */
export function stopAttempt(
  tasks: Tasks,
  tx: Tx,
  attempt: Pick<AttemptRow, "id" | "task">,
  state: State = { status: "queued" },
): void {
  tx.run("UPDATE attempts SET stop = ? WHERE id = ?", JSON.stringify(state), attempt.id);
  tx.afterCommit(() => tasks.activity.notify(attempt.task));
}

/** Saves the task's work, ends its process and frees its slot. It uses up no attempt. */
export function park(tasks: Tasks, tx: Tx, task: TaskRow, why: Why & { dueAt?: number }): void {
  if (!isFinished(task.status)) stopInto(tasks, tx, task, { status: "waiting", ...why });
}

/** Shows a running task as waiting while its process stays up, as for an approval that may come soon. */
export function hold(tasks: Tasks, tx: Tx, task: TaskRow, why: Why): void {
  if (task.live_attempt !== null) move(tasks, tx, task, { status: "waiting", ...why });
}

/** Undoes `park` or `hold`, if it was for this reason, whether or not the task has finished stopping. */
export function resume(tasks: Tasks, tx: Tx, task: TaskRow, reason: Reason): void {
  const order = task.live_attempt === null ? undefined : stopOrderOf(attemptById(tx, task.live_attempt));
  if (order?.status === "waiting" && order.reason === reason) stopInto(tasks, tx, task, { status: "queued" });
  if (task.status !== "waiting" || task.reason !== reason) return;
  if (task.live_attempt === null) requeue(tasks, tx, task);
  else move(tasks, tx, task, { status: "started" });
}

/** Tasks that wait for this reason, or will once they have stopped. */
export function waitingFor(tx: Tx, reason: Reason): TaskRow[] {
  return tx.all(
    `SELECT * FROM tasks WHERE status = 'waiting' AND reason = ?1
     UNION
     SELECT tasks.* FROM attempts JOIN tasks ON no = task WHERE ended_at IS NULL AND stop ->> 'reason' = ?1`,
    reason,
  );
}

export function cancel(tasks: Tasks, tx: Tx, task: TaskRow): void {
  if (task.status === "cancelled") return;
  if (isFinished(task.status)) throw new ColibriError("CONFLICT", `Task ${task.id} is already ${task.status}.`);
  if (isBeingReviewed(task)) tasks.lifecycle.callOffReview(tx, task);
  stopInto(tasks, tx, task, { status: "cancelled" });
  for (const child of childrenOf(tx, task)) {
    if (!isFinished(child.status)) cancel(tasks, tx, findTask(tx, child.id));
  }
}

/** Queues a task with its full allowance of attempts again. */
function reopen(tasks: Tasks, tx: Tx, task: TaskRow): void {
  setFailures(tx, task, 0);
  tasks.lifecycle.reopening(tx, task);
  requeue(tasks, tx, task);
}

const isAtRest = ({ status, live_attempt }: TaskRow): boolean =>
  live_attempt === null && (status === "failed" || status === "cancelled" || status === "waiting");

export function retry(tasks: Tasks, tx: Tx, task: TaskRow): void {
  refuseIfChosen(tx, task, "retry");
  const candidates = candidatesToSteer(tx, task).filter((one) => isAtRest(one) && one.reason !== "subtasks");
  if (!isAtRest(task) || (task.reason === "candidates" && candidates.length === 0)) {
    const hint = task.status === "done" ? ` To ask for changes: colibri reply ${task.id} TEXT` : "";
    throw new ColibriError("CONFLICT", `Task ${task.id} is ${task.status}, and there is nothing to retry.${hint}`);
  }
  reopen(tasks, tx, task);
  for (const candidate of candidates) reopen(tasks, tx, candidate);
}

/** Whether an agent that ends its turn now is waiting for something, and so has not finished. */
export function isWaiting(reader: Reader, attempt: AttemptRow): boolean {
  return isQuestion(stopOrderOf(attempt)) || uncollected(reader, taskByNo(reader, attempt.task)).length > 0;
}

export const isQuestion = (order: State | undefined): boolean =>
  order?.status === "waiting" && order.reason === "question";

/** Parks a task on its agent's question, until a reply answers it. */
export function ask(tasks: Tasks, tx: Tx, task: TaskRow, question: string): void {
  if (laneOf(task).by !== "agent") throw new ColibriError("FORBIDDEN", "Only an agent can be given an answer.");
  park(tasks, tx, task, { reason: "question", detail: question });
}

export function reply(tasks: Tasks, tx: Tx, task: TaskRow, text: string): void {
  if (laneOf(task).by !== "agent") throw new ColibriError("CONFLICT", `Task ${task.id} has no agent to reply to.`);
  refuseIfChosen(tx, task, "reply");
  if (!tasks.lifecycle.replied(tx, task, text)) deliverReply(tasks, tx, task, text);
}

/** Gives text to a task's agent, and sets the task going again if it had finished or was waiting for an answer. */
export function deliverReply(tasks: Tasks, tx: Tx, task: TaskRow, text: string): void {
  const candidates = candidatesToSteer(tx, task);
  leaveReply(tasks, tx, task, text);
  if (isFinished(task.status)) {
    reopen(tasks, tx, task);
  } else if (isBeingReviewed(task)) {
    // The work is about to change, so the rest of its review would be money wasted.
    tasks.lifecycle.callOffReview(tx, task);
    setFailures(tx, task, 0);
    tasks.lifecycle.reopening(tx, task);
    backInLine(tasks, tx, task);
  } else {
    for (const reason of ANSWERED_BY_REPLY) resume(tasks, tx, task, reason);
  }
  for (const candidate of candidates) deliverReply(tasks, tx, candidate, text);
}

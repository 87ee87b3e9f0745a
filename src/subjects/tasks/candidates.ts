// A candidate is a task of its own, beneath the task that it is a try at. That task runs nothing until one is chosen.

import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { passesByItself } from "../../ground/protocol/reasons.ts";
import { findTask, requestOf, type TaskRow, workOf } from "./row.ts";

export const isCandidate = (task: TaskRow): boolean => task.parent !== null && requestOf(task).apart === "candidate";

/** A candidate, or a subtask of one. It sees no other's work, has no branch, and is left out of lists. */
export const isApart = (task: Pick<TaskRow, "parent" | "request">): boolean =>
  task.parent !== null && requestOf(task).apart !== undefined;

/** The same as `!isApart`, for a query on tasks. */
export const NOT_APART = "(parent IS NULL OR request ->> 'apart' IS NULL)";

export const hasCandidates = (task: TaskRow): boolean =>
  task.kind === "run" && requestOf(task).candidates !== undefined;

export const isUndecided = (task: TaskRow): boolean => hasCandidates(task) && workOf(task).choice === undefined;

/** In the order in which they were named. */
export function candidatesOf(reader: Reader, task: TaskRow): TaskRow[] {
  if (!hasCandidates(task)) return [];
  return reader.all("SELECT * FROM tasks WHERE parent = ? AND request ->> 'apart' = 'candidate' ORDER BY no", task.id);
}

/** The candidate that a task is, or is a subtask of. */
export function candidateAround(reader: Reader, task: TaskRow): TaskRow | undefined {
  if (!isApart(task)) return undefined;
  return isCandidate(task) ? task : candidateAround(reader, findTask(reader, task.parent ?? ""));
}

/** The subtasks of a candidate, at any depth, that wait for the operator. */
function parkedBeneath(reader: Reader, { id }: TaskRow): TaskRow[] {
  return reader
    .all<TaskRow>("SELECT * FROM tasks WHERE parent = ? AND status = 'waiting'", id)
    .flatMap((child) => (passesByItself(child.reason) ? parkedBeneath(reader, child) : child));
}

/** Those that a reply to the task, or a retry of it, is for. A candidate that the operator has stopped by itself is not. */
export function candidatesToSteer(reader: Reader, task: TaskRow): TaskRow[] {
  if (!isUndecided(task)) return [];
  return candidatesOf(reader, task)
    .filter((one) => !workOf(one).rejected && (one.status !== "cancelled" || task.status === "cancelled"))
    .flatMap((one) => [one, ...parkedBeneath(reader, one)]);
}

/** Once chosen, a candidate's work goes on in its task, and whatever was done to the candidate would be lost on that. */
export function refuseIfChosen(reader: Reader, task: TaskRow, verb: string): void {
  if (!isCandidate(task) || workOf(findTask(reader, task.parent ?? "")).choice?.candidate !== task.id) return;
  throw new ColibriError(
    "CONFLICT",
    `Candidate ${task.id} was chosen, and its work is now task ${task.parent}'s. Use: colibri ${verb} ${task.parent}`,
  );
}

/** Makes a task go on where a candidate left off, with its agent. */
export function takeOverFrom(tx: Tx, task: TaskRow, candidate: TaskRow, conversation: string | null): void {
  const { agent, lane, failures } = candidate;
  Object.assign(task, { agent, lane, failures, conversation, attempts: Math.max(task.attempts, candidate.attempts) });
  tx.run(
    "UPDATE tasks SET agent = ?, lane = ?, failures = ?, conversation = ?, attempts = ? WHERE no = ?",
    ...[agent, lane, failures, conversation, task.attempts, task.no],
  );
  // The candidates were given these.
  tx.run("DELETE FROM messages WHERE task = ?", task.no);
  // What the operator told this candidate alone is part of the task now, and what it told another is not.
  tx.run("DELETE FROM replies WHERE task = ?", task.no);
  tx.run(
    "INSERT INTO replies (task, message, text) SELECT ?, message, text FROM replies WHERE task = ? ORDER BY no",
    ...[task.no, candidate.no],
  );
}

export const awaitingCandidates = (reader: Reader): TaskRow[] =>
  reader.all("SELECT * FROM tasks WHERE status = 'waiting' AND reason = 'candidates'");

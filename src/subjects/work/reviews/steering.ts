// What the operator does to a review: asks for one, or changes the config under it.

import { requireAgent } from "../../../ground/config/agent-named.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { isBeingVisited } from "../../tasks/attempt-row.ts";
import { candidatesOf, isUndecided } from "../../tasks/candidates.ts";
import { move } from "../../tasks/move.ts";
import { isBeingReviewed, laneOf, requestOf, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import { backInLine, stopInto } from "../../tasks/steering.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { updateRequest, updateWork } from "../../tasks/updates.ts";
import { isBeingLanded } from "../landing/row.ts";
import { changesIn, newestRevision, type RevisionRow, reviewOn, revisionsInReview } from "../revisions/row.ts";
import { beginReview, blankReview, callOffReview, closeReview, recordReview, reviewerOf } from "./asking.ts";

/** Gives a review that has begun to another reviewer, which starts afresh. */
function changeReviewer(tasks: Tasks, tx: Tx, task: TaskRow, revision: RevisionRow, reviewer: string): void {
  if (laneOf(task).review?.agent === reviewer) return;
  const { before } = workOf(task).reviewing ?? {};
  closeReview(tasks, tx, task, undefined);
  beginReview(tasks, tx, task, revision, reviewer, before);
  backInLine(tasks, tx, task);
}

/** Has a task's newest revision reviewed now, or an unfinished task's next one. Asking again meanwhile adds nothing. */
export function askForReview(tasks: Tasks, tx: Tx, task: TaskRow, named: string | undefined): void {
  const refuse = (why: string): ColibriError => new ColibriError("CONFLICT", `Task ${task.id} ${why}`);
  if (laneOf(task).repo === undefined) throw refuse("has no repository, so there is no change to review.");
  if (task.parent !== null) throw refuse(`is part of another. To review that: colibri review ${task.parent}`);
  if (workOf(task).rejected) throw refuse(`was rejected. To take that back: colibri reject --undo ${task.id}`);
  const reviewer = named ?? reviewerOf(tasks, task);
  if (reviewer === undefined)
    throw new ColibriError("INVALID_PARAMS", `Task ${task.id} has no reviewer. Name one with --reviewer AGENT.`);
  requireAgent(tasks.config.current, reviewer);

  const revision = newestRevision(tx, task.no);
  const earlier = requestOf(task).reviewer;
  // Whoever objects also reads the answer.
  for (const one of [task, ...candidatesOf(tx, task)]) {
    if (named !== undefined && (one === task || isUndecided(task))) updateRequest(tx, one, { reviewer });
    const newest = isBeingReviewed(one) && newestRevision(tx, one.no);
    if (newest) followReviewer(tasks, tx, one, newest);
  }
  if (!isFinished(task.status)) return;
  if (task.status !== "done")
    throw refuse(`${task.status === "failed" ? "failed" : "was cancelled"}. First retry it, reply to it or accept it.`);
  if (revision?.state === "landed") throw refuse("has landed.");
  if (!revision || changesIn(revision).files === 0) throw refuse("changed nothing.");
  if (isBeingLanded(tx, revision)) throw refuse("is being landed.");
  updateWork(tx, task, { objections: undefined });
  beginReview(tasks, tx, task, revision, reviewer, { review: reviewOn(revision), reviewer: earlier });
  backInLine(tasks, tx, task);
}

/** Whether nothing but its review keeps a task from being done. */
export const lacksOnlyReview = (tx: Tx, task: TaskRow): boolean => isBeingReviewed(task) && !isBeingVisited(tx, task);

/** Calls a review off, and leaves the work done as it stands. */
export function finishUnreviewed(tasks: Tasks, tx: Tx, task: TaskRow): void {
  callOffReview(tasks, tx, task);
  stopInto(tasks, tx, task, { status: "done" });
}

/** Work that is accepted before its review must not pass for reviewed if the acceptance is taken back. */
export function noteMissedReview(tasks: Tasks, tx: Tx, task: TaskRow, revision: RevisionRow): void {
  const reviewer = reviewerOf(tasks, task);
  if (reviewer === undefined || reviewOn(revision)) return;
  const summary = "The work was accepted before it came to its review.";
  recordReview(tx, revision, { ...blankReview(tasks, tx, task, revision, reviewer), verdict: "none", summary });
}

/** Keeps the reviews that are not running in step with the config. Work whose reviewer has gone is owed none. */
export function followConfig(tasks: Tasks, tx: Tx): void {
  for (const revision of revisionsInReview(tx)) {
    const task = taskByNo(tx, revision.task);
    if (task.live_attempt === null && isBeingReviewed(task)) followReviewer(tasks, tx, task, revision);
  }
}

function followReviewer(tasks: Tasks, tx: Tx, task: TaskRow, revision: RevisionRow): void {
  const reviewer = reviewerOf(tasks, task);
  if (reviewer !== undefined) {
    changeReviewer(tasks, tx, task, revision, reviewer);
    return;
  }
  closeReview(tasks, tx, task, workOf(task).reviewing?.before?.review);
  move(tasks, tx, task, { status: "done" });
}

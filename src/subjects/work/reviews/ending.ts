import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { EventOfType, Outcome } from "../../../ground/protocol/attempt-event.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Reason } from "../../../ground/protocol/reasons.ts";
import type { Review } from "../../../ground/protocol/review.ts";
import { findingLine, objectionsIn } from "../../../ground/protocol/review-wording.ts";
import { type AttemptRow, specOf } from "../../tasks/attempt-row.ts";
import { escalate } from "../../tasks/escalation.ts";
import { isOwedAttempt, leaveMessage } from "../../tasks/messages.ts";
import { type TaskRow, workOf } from "../../tasks/row.ts";
import { backOff, keepsGettingLost } from "../../tasks/settling.ts";
import type { State } from "../../tasks/states.ts";
import { stopOrderOf } from "../../tasks/steering.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { updateWork } from "../../tasks/updates.ts";
import { maxAttemptsOf } from "../../tasks/view.ts";
import { isAnswerable, newestRevision, type RevisionRow, reviewOn } from "../revisions/row.ts";
import { closeReview, discardSite, lastObjectedTo } from "./asking.ts";
import { aboutObjections } from "./telling.ts";

const QUEUED: State = { status: "queued" };
const DONE: State = { status: "done" };
const SUMMARY_LENGTH = 1000;

/** An author that is stopped for one of these waits for a reply. Nobody replies to a reviewer. */
const STUCK: Partial<Record<Reason, string>> = {
  loop: "It made the same call over and over.",
  stalled: "It went silent.",
  denied: "Too many of its calls were denied.",
};

/** An objection goes back to the author, then to the agent that takes over from it, and then to the operator. */
function afterObjection(tasks: Tasks, tx: Tx, task: TaskRow, revision: RevisionRow, review: Review): State {
  if (!isAnswerable(task, revision) || revision.accepted_at !== null || revision.state === "landed") return DONE;
  // The author has answered without changing anything, and the reviewer is not persuaded.
  const isDeadlocked = review.round > 1 && lastObjectedTo(tx, revision)?.head === revision.head;
  if (review.round < review.rounds && !isDeadlocked) {
    updateWork(tx, task, { objections: review.round });
  } else {
    const detail = objectionsIn(review).map(findingLine).join(" ");
    if (!escalate(tasks, tx, task, { cause: "review", detail })) return DONE;
  }
  leaveMessage(tasks, tx, task, aboutObjections(review));
  return QUEUED;
}

/** Where a review that gave no verdict waits for its next attempt, or else why it gets none. */
function afterInterruption(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, outcome: Outcome): State | string {
  const order = stopOrderOf(attempt);
  if (order) return (order.status === "waiting" && STUCK[order.reason]) || order;
  if (outcome.kind === "done") return "It ended without one, though it was asked again.";
  if (outcome.kind === "parked") return outcome.reason === "disk" ? QUEUED : { ...outcome, status: "waiting" };
  if (outcome.kind === "stopped" || outcome.reason === "lost")
    return keepsGettingLost(tx, task, "review") ? "Its runner was lost again and again." : QUEUED;
  const { reviewing } = workOf(task);
  const failures = (reviewing?.failures ?? 0) + 1;
  if (!reviewing || !outcome.passing || failures >= maxAttemptsOf(tasks, task)) return outcome.detail;
  updateWork(tx, task, { reviewing: { ...reviewing, failures } });
  return backOff(tasks, tx, failures, outcome.detail);
}

function outcomeOfReview(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, ended: EventOfType<"ended">): State {
  const { reviewing } = workOf(task);
  const revision = newestRevision(tx, task.no);
  const pending = revision && reviewOn(revision);
  const site = specOf(attempt).review?.site ?? "";
  if (reviewing?.site !== site || !revision || !pending) {
    // It was called off, and its order says where the task goes.
    discardSite(tasks, tx, task, site);
    return stopOrderOf(attempt) ?? QUEUED;
  }

  const close = (result: Pick<Review, "verdict" | "summary" | "findings">): Review => {
    const review: Review = { ...pending, ...result, reviewer: attempt.agent, at: tx.now };
    closeReview(tasks, tx, task, review);
    const { reviewer, verdict, round } = review;
    tx.emit("revision.reviewed", { taskId: task.id, revision: revision.number, reviewer, verdict, round });
    return review;
  };
  if (ended.review && ended.outcome.kind === "done") {
    const review = close(ended.review);
    if (review.verdict === "objected") return afterObjection(tasks, tx, task, revision, review);
    updateWork(tx, task, { objections: undefined });
    return DONE;
  }
  const next = afterInterruption(tasks, tx, task, attempt, ended.outcome);
  if (typeof next !== "string") return next;
  // What an earlier review of the same revision found still stands.
  const findings = reviewing.before?.review?.findings ?? [];
  close({ verdict: "none", summary: clipEnd(next, SUMMARY_LENGTH), findings });
  return DONE;
}

/** Where a task goes when an attempt at its review has ended. Only a reviewer's own word is ever an approval. */
export function afterReview(
  tasks: Tasks,
  tx: Tx,
  task: TaskRow,
  attempt: AttemptRow,
  ended: EventOfType<"ended">,
): State {
  const state = outcomeOfReview(tasks, tx, task, attempt, ended);
  return state.status === "done" && isOwedAttempt(tx, task) ? QUEUED : state;
}

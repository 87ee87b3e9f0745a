import type { Tx } from "../../../ground/ledger/ledger.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { ParsedParams } from "../../../ground/protocol/methods.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { requireAsSeen } from "../../tasks/as-seen.ts";
import { isCandidate, isUndecided, refuseIfChosen } from "../../tasks/candidates.ts";
import { dropMessages } from "../../tasks/messages.ts";
import { announce, move } from "../../tasks/move.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { baseOf, laneOf, taskByNo, workOf } from "../../tasks/row.ts";
import type { State } from "../../tasks/states.ts";
import { cancel } from "../../tasks/steering.ts";
import { updateWork } from "../../tasks/updates.ts";
import { tellDependants } from "../heads/basis.ts";
import { moveHead } from "../heads/site.ts";
import { isBeingWritten, isOnAnyTarget } from "../landing/row.ts";
import { addedMarkers, OWN_CONFLICT_START } from "../mirror/changes.ts";
import { hasCommit, mirrorOf } from "../mirror/mirror.ts";
import { finishUnreviewed, lacksOnlyReview, noteMissedReview } from "../reviews/steering.ts";
import type { Workshop } from "../workshop.ts";
import { applyLeastGrade } from "./least-grade.ts";
import type { RevisionRow } from "./row.ts";
import {
  breachesIn,
  changesIn,
  checkOn,
  closingIn,
  includedIn,
  missedLanding,
  newestRevision,
  ownChangeOf,
  revisionsSinceChoice,
  undecidedState,
  updateRevision,
} from "./row.ts";
import { someOf } from "./verdicts.ts";

type Decision = ParsedParams<"task.accept"> & { by: string; deleted?: boolean; closed?: boolean };

function revisionToDecide(
  { tasks }: Workshop,
  tx: Tx,
  task: TaskRow,
  { revision: meant }: Decision,
): RevisionRow | undefined {
  if (task.kind === "board")
    throw new ColibriError("CONFLICT", `Task ${task.id} is on the board, and has no work to decide on.`);
  // A caller that prepared its decision names the revision that it prepared it for.
  requireAsSeen(tasks, task, { revision: meant });
  const revision = newestRevision(tx, task.no);
  if (revision && isBeingWritten(tx, revision))
    throw new ColibriError("CONFLICT", `Task ${task.id} is landing at this moment.`);
  if (revision?.state === "landed" && task.status === "done") {
    throw new ColibriError(
      "CONFLICT",
      `Task ${task.id} has landed, as ${revision.landed_as?.slice(0, 8)}. To take it back, use git revert.`,
    );
  }
  return revision;
}

function publish(
  shop: Workshop,
  tx: Tx,
  task: TaskRow,
  decision: "accepted" | "rejected" | "undone",
  { by, reason }: Decision,
): void {
  tx.emit("revision.decided", { taskId: task.id, revision: newestRevision(tx, task.no)?.number, decision, by, reason });
  announce(shop.tasks, tx, task, task.status);
  tellDependants(shop, tx, task);
  tx.afterCommit(() => shop.tendSoon(task.no));
}

/** A deleted branch comes back. */
function liftRejection({ tasks }: Workshop, tx: Tx, task: TaskRow, revision: RevisionRow | undefined): void {
  const { rejected, branch, tips } = workOf(task);
  updateWork(tx, task, {
    rejected: undefined,
    tips: rejected?.deleted && branch ? { ...tips, [branch]: { at: "" } } : tips,
  });
  if (revision?.state !== "rejected") return;
  updateRevision(tx, revision.no, { state: undecidedState(task, closingIn(revision), changesIn(revision)) });
  applyLeastGrade(tasks, tx, task, revision);
}

/** Turns a task's work down, or takes that back. Saying either twice is the same as once. */
export function reject(shop: Workshop, tx: Tx, task: TaskRow, decision: Decision): void {
  const revision = revisionToDecide(shop, tx, task, decision);
  refuseIfChosen(tx, task, "reject");
  const { undo = false, reason, deleted, closed } = decision;
  const { rejected } = workOf(task);
  // The operator has made it their own, so reopening the pull request no longer takes it back.
  if (rejected?.closed && !undo && !closed) updateWork(tx, task, { rejected: { ...rejected, closed: undefined } });
  if (undo === (rejected === undefined)) return;
  if (undo) {
    liftRejection(shop, tx, task, revision);
  } else {
    updateWork(tx, task, { rejected: { at: tx.now, reason, deleted, closed } });
    if (revision && revision.state !== "landed") updateRevision(tx, revision.no, { state: "rejected" });
    if (lacksOnlyReview(tx, task)) finishUnreviewed(shop.tasks, tx, task);
    else if (!isFinished(task.status)) cancel(shop.tasks, tx, task);
  }
  publish(shop, tx, task, undo ? "undone" : "rejected", decision);
}

/** Accepting overrules markers that are part of the work, but not those of a conflict that was never resolved. */
export async function refuseUnresolved({ tasks }: Workshop, task: TaskRow): Promise<void> {
  const revision = newestRevision(tasks.ledger, task.no);
  // Work with markers is never checked, and so has no grade.
  if (revision?.grade !== null || !isFinished(task.status)) return;
  const mirror = mirrorOf(tasks.paths, revision.repo);
  if (!(await hasCommit(mirror, revision.head))) return;
  const marked = await addedMarkers(mirror, ownChangeOf(revision), OWN_CONFLICT_START);
  if (marked.length === 0) return;
  const next = `Resolve them by a commit on ${workOf(task).branch}, or: colibri reply ${task.id} "..."`;
  throw new ColibriError("CONFLICT", `Task ${task.id} still has conflict markers in: ${someOf(marked)}. ${next}`);
}

/** Lets the newest revision land as it is, or takes that back. Whatever was saved since it was handed in is set aside. */
export function accept(shop: Workshop, tx: Tx, task: TaskRow, decision: Decision): void {
  const revision = revisionToDecide(shop, tx, task, decision);
  const refuse = (why: string): ColibriError => new ColibriError("CONFLICT", `Task ${task.id} ${why}`);
  if (isCandidate(task)) throw refuse(`is a candidate. To take its work: colibri choose ${task.parent} ${task.id}`);
  if (isUndecided(task)) throw refuse(`has no chosen candidate. See: colibri compare ${task.id}`);
  const cutsReviewShort = lacksOnlyReview(tx, task) && !decision.undo;
  if (!isFinished(task.status) && !cutsReviewShort)
    throw refuse(`is ${task.status}. Wait for it, or first: colibri cancel ${task.id}`);
  if (laneOf(task).repo === undefined) throw refuse("has no repository, so there is nothing to land.");
  if (!revision || revision.state === "landed") {
    throw refuse(`has handed nothing in. Retry it, or finish the work by committing on its branch.`);
  }
  // A new choice that conflicts with its base goes to its agent first, and the newest revision is still the old choice's.
  if (revisionsSinceChoice(tx, task).length === 0)
    throw refuse("has handed nothing in since its candidate was chosen. Retry it, or choose another.");
  if (decision.undo) {
    if (revision.accepted_at === null) return;
    updateRevision(tx, revision.no, { accepted_at: null });
    const before = task.status === "done" && withoutAcceptance(task, revision);
    if (before) move(shop.tasks, tx, task, before);
    publish(shop, tx, task, "undone", decision);
    return;
  }
  const forbidden = breachesIn(revision).find((breach) => breach.decision === "block");
  if (forbidden) throw refuse(`changes what policy forbids. ${forbidden.reason}`);
  if (workOf(task).unsaved) throw refuse(`has work that could not be saved. See: colibri show ${task.id}`);
  const message = decision.message ?? revision.message;
  const unchanged = revision.accepted_at !== null && message === revision.message && !workOf(task).rejected;
  if (unchanged && task.status === "done") return;
  liftRejection(shop, tx, task, revision);
  updateRevision(tx, revision.no, { accepted_at: tx.now, message });
  if (cutsReviewShort) {
    finishUnreviewed(shop.tasks, tx, task);
  } else if (task.status !== "done") {
    noteMissedReview(shop.tasks, tx, task, revision);
    const { status, reason, detail } = task;
    updateWork(tx, task, { overruled: status === "failed" && reason ? { reason, detail: detail ?? "" } : undefined });
    returnTo(tx, task, revision);
    move(shop.tasks, tx, task, { status: "done" });
  }
  publish(shop, tx, task, "accepted", decision);
}

/** What becomes of a task that is done only because it was accepted: its check failed, or never came to an end. */
function withoutAcceptance(task: TaskRow, revision: RevisionRow): State | undefined {
  const code = checkOn(revision)?.exitCode;
  if (code) return { status: "failed", reason: "verify_failed", detail: `The check exited with code ${code}.` };
  if (revision.grade !== null) return undefined;
  const { overruled } = workOf(task);
  return overruled ? { status: "failed", ...overruled } : { status: "cancelled" };
}

function returnTo(tx: Tx, task: TaskRow, revision: RevisionRow): void {
  const { root, base, head } = revision;
  const includes = includedIn(tx, revision).map(({ no, within }) => ({ revision: no, within: within === 1 }));
  dropMessages(tx, task);
  if (!missedLanding(tx, task, revision)) updateWork(tx, task, { root, base, includes });
  updateWork(tx, task, { onto: undefined, handIn: undefined, check: checkOn(revision) });
  if ((workOf(task).head ?? base) !== head)
    moveHead(tx, task, { head, checkpoint: undefined, changes: changesIn(revision) });
}

/** Records that a revision's work is on a branch of the user's, and with it all that lies within it. */
export function markLanded(shop: Workshop, tx: Tx, revision: RevisionRow, commit: string): void {
  for (const { no, within, state } of includedIn(tx, revision)) {
    if (within && state !== "landed") updateRevision(tx, no, { state: "landed", landed_as: commit, clash: null });
  }
  updateRevision(tx, revision.no, { state: "landed", landed_as: commit, clash: null });
  const task = taskByNo(tx, revision.task);
  // Whatever the task does next is a change of its own, on top of this one.
  if (baseOf(task) === revision.base) {
    updateWork(tx, task, {
      base: revision.head,
      includes: [...(workOf(task).includes ?? []), { revision: revision.no }],
    });
  }
  if (workOf(task).rejected) {
    updateWork(tx, task, { rejected: undefined });
    tellDependants(shop, tx, task);
  }
  tx.afterCommit(() => shop.reconsider(revision.repo));
}

/**
 * Records that the user has taken a revision off a branch again, which turns it down. One that its task has gone on
 * from, or that is on another branch, stays as it is, and lands again with whatever builds on it.
 */
export function markUnlanded(shop: Workshop, tx: Tx, revision: RevisionRow, target: string): void {
  const task = taskByNo(tx, revision.task);
  if (revision.state !== "landed" || isOnAnyTarget(tx, revision)) return;
  updateRevision(tx, revision.no, { landed_as: null });
  if (task.status !== "done" || newestRevision(tx, task.no)?.no !== revision.no) return;
  for (const held of includedIn(tx, revision)) {
    if (!held.within || held.state !== "landed" || isOnAnyTarget(tx, held)) continue;
    if (newestRevision(tx, held.task)?.no !== held.no) continue;
    const state = undecidedState(taskByNo(tx, held.task), closingIn(held), changesIn(held));
    updateRevision(tx, held.no, { state, landed_as: null });
    rewindBase(tx, held);
  }
  updateRevision(tx, revision.no, { state: "rejected" });
  rewindBase(tx, revision);
  const reason = `It was taken off ${target} after it had landed.`;
  const current = taskByNo(tx, task.no);
  updateWork(tx, current, { rejected: { at: tx.now, reason, undone: true } });
  publish(shop, tx, current, "rejected", { id: task.id, by: "operator", reason });
}

/** Makes a revision its task's own change again. */
function rewindBase(tx: Tx, revision: RevisionRow): void {
  const task = taskByNo(tx, revision.task);
  if (baseOf(task) !== revision.head) return;
  const includes = workOf(task).includes?.filter((one) => one.revision !== revision.no);
  updateWork(tx, task, { base: revision.base, includes });
}

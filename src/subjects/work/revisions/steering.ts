import type { Tx } from "../../../ground/ledger/ledger.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { candidateAround } from "../../tasks/candidates.ts";
import { dependenciesOf, dropDependency } from "../../tasks/dependencies.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { findTask, taskByNo, workOf } from "../../tasks/row.ts";
import { cancel, retry } from "../../tasks/steering.ts";
import { updateWork } from "../../tasks/updates.ts";
import { isStale } from "../heads/basis.ts";
import { handInAgain } from "../heads/site.ts";
import { isBeingLanded, isBeingWritten, openLandingsOf, updateLanding } from "../landing/row.ts";
import { finishUnreviewed, lacksOnlyReview } from "../reviews/steering.ts";
import type { Workshop } from "../workshop.ts";
import type { RevisionRow } from "./row.ts";
import { followsItsBase, includedIn, newestRevision, revisionByNo, revisionsOf } from "./row.ts";

/** A candidate of a task that has landed can never be chosen, so more work on it would be money wasted. */
function refuseIfPastChoosing(tx: Tx, task: TaskRow): void {
  const contest = candidateAround(tx, task)?.parent;
  if (!contest || !revisionsOf(tx, findTask(tx, contest).no).some(({ state }) => state === "landed")) return;
  throw new ColibriError(
    "CONFLICT",
    `Task ${task.id} is a try at task ${contest}, which has landed. To ask for more: colibri reply ${contest} TEXT`,
  );
}

/** When the operator sets a task going again, it is no longer rejected, and goes on without any work that is. */
export function reopenWork(tx: Tx, task: TaskRow): void {
  refuseIfPastChoosing(tx, task);
  const { rejected, rounds, objections } = workOf(task);
  if (rejected || rounds || objections)
    updateWork(tx, task, { rejected: undefined, rounds: undefined, objections: undefined });
  for (const needed of dependenciesOf(tx, task)) if (workOf(needed).rejected) dropDependency(tx, task, needed);
  const { includes = [], incoming = [] } = workOf(task);
  const undone = includes.filter(({ revision, within }) => within && isTurnedDown(tx, revision));
  if (undone.length === 0) return;
  const reverts = undone
    .map(({ revision }) => revisionByNo(tx, revision))
    .map(({ base, head }) => ({ from: head, to: base }));
  updateWork(tx, task, {
    includes: includes.filter((one) => !undone.includes(one)),
    incoming: [...incoming, ...reverts.reverse()],
  });
}

function isTurnedDown(tx: Tx, no: number): boolean {
  const { state, task } = revisionByNo(tx, no);
  return state !== "landed" && workOf(taskByNo(tx, task)).rejected !== undefined;
}

/** A task that is done can be retried only to be rid of rejected work that it builds on. */
export function retryTask(shop: Workshop, tx: Tx, task: TaskRow): void {
  const revision = task.status === "done" ? newestRevision(tx, task.no) : undefined;
  const holds = (one: RevisionRow): boolean => includedIn(tx, one).some(({ no }) => isTurnedDown(tx, no));
  if (!revision || !followsItsBase(task, revision) || !holds(revision)) {
    retry(shop.tasks, tx, task);
    return;
  }
  reopenWork(tx, task);
  if (isStale(tx, task) || workOf(task).incoming?.length) {
    handInAgain(shop, tx, task, "colibri");
    return;
  }
  const through = includedIn(tx, revision).find((one) => !isTurnedDown(tx, one.no) && holds(one));
  const { id } = taskByNo(tx, (through ?? revision).task);
  const next = `Once that is rid of it, retry this one if it is still held back. First: colibri retry ${id}`;
  throw new ColibriError("CONFLICT", `Task ${task.id} holds rejected work through task ${id}. ${next}`);
}

/** Cancels a task, or calls off its landing or a review that the operator asked for. */
export function cancelTask(shop: Workshop, tx: Tx, task: TaskRow): void {
  if (workOf(task).reviewing?.before && lacksOnlyReview(tx, task)) {
    finishUnreviewed(shop.tasks, tx, task);
    return;
  }
  const revision = task.status === "done" && newestRevision(tx, task.no);
  if (!revision || !isBeingLanded(tx, revision)) {
    cancel(shop.tasks, tx, task);
    return;
  }
  if (isBeingWritten(tx, revision)) throw new ColibriError("CONFLICT", `Task ${task.id} is landing at this moment.`);
  for (const { no } of openLandingsOf(tx, revision))
    updateLanding(tx, no, { state: "refused", detail: "The landing was cancelled." });
  tx.afterCommit(() => shop.reconsider(revision.repo));
}

import type { Tx } from "../../../ground/ledger/ledger.ts";
import { move, requeue } from "../../tasks/move.ts";
import { requestOf, type TaskRow, taskByNo } from "../../tasks/row.ts";
import { updateWork } from "../../tasks/updates.ts";
import { leastGradeOf } from "../../tasks/view.ts";
import { beginOwedReview } from "../reviews/asking.ts";
import { checkOn, closingIn, type RevisionRow, reviewOn, revisionByNo, updateRevision } from "../revisions/row.ts";
import { conclude } from "../revisions/verdicts.ts";
import type { Workshop } from "../workshop.ts";

/**
 * Gives a task's new revision the verdict that it had as a candidate's, so that nothing is checked or reviewed twice.
 * Says whether it could: work that was carried over on its way has yet to be judged.
 */
export function inheritVerdict(shop: Workshop, tx: Tx, task: TaskRow, revision: RevisionRow, from: number): boolean {
  const original = revisionByNo(tx, from);
  if (original.base !== revision.base || original.head !== revision.head) return false;
  const { checked, grade } = original;
  const requires = original.requires && leastGradeOf(shop.tasks, task);
  // The operator may have named another reviewer since.
  const { reviewer } = requestOf(task);
  const isOthers = !!reviewer && reviewOn(original)?.reviewer !== reviewer;
  const review = isOthers && closingIn(original).outcome === "finished" ? null : original.review;
  const { status, reason, detail } = taskByNo(tx, original.task);
  updateRevision(tx, revision.no, { checked, grade, requires, review });
  updateWork(tx, task, { check: checkOn(original) });
  if (status === "failed" && reason) move(shop.tasks, tx, task, { status, reason, detail: detail ?? "" });
  else if (grade === null) return false;
  // It may have been stopped before its review, or the task may have been given a reviewer since.
  else if (review === null && beginOwedReview(shop.tasks, tx, task, revisionByNo(tx, revision.no)))
    requeue(shop.tasks, tx, task);
  else conclude(shop, tx, task, { status: "done" });
  return true;
}

import type { Tx } from "../../../ground/ledger/ledger.ts";
import { announce } from "../../tasks/move.ts";
import { type TaskRow, taskByNo } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { leastGradeOf } from "../../tasks/view.ts";
import { openPulls } from "../forges/row.ts";
import { newestRevision, openRevisions, type RevisionRow, updateRevision } from "./row.ts";

/** Holds a revision that has been checked to the grade that is required now. Gives whether that is another. */
export function applyLeastGrade(tasks: Tasks, tx: Tx, task: TaskRow, revision: RevisionRow): boolean {
  const requires = leastGradeOf(tasks, task);
  if (revision.requires === null || revision.requires === requires) return false;
  updateRevision(tx, revision.no, { requires });
  return true;
}

/** Keeps all work that is still to land in step with its repository's `require`. No agent is woken for it. */
export function followLeastGrades(tasks: Tasks, tx: Tx): void {
  const proposed = openPulls(tx).flatMap(({ task }) => newestRevision(tx, task) ?? []);
  for (const revision of [...openRevisions(tx, Number.MAX_SAFE_INTEGER), ...proposed]) {
    const task = taskByNo(tx, revision.task);
    if (applyLeastGrade(tasks, tx, task, revision)) announce(tasks, tx, task, task.status);
  }
}

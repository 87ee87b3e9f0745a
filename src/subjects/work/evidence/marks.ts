// Finding the lines that no test would miss is a check of its own, which nothing waits for.
import { repoConfig } from "../../../ground/config/repo-config.ts";
import { MARKING_MS } from "../../../ground/config/sections/repos.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { LineMarks } from "../../../ground/protocol/evidence.ts";
import { laneOf, type TaskRow, taskByNo } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { type CheckRow, queueCheck, unfinishedChecks } from "../checks/queue.ts";
import { checkOn, newestRevision, revisionByNo, updateRevision } from "../revisions/row.ts";

export const markingMsOf = ({ config }: Tasks, task: TaskRow): number =>
  repoConfig(config.current, laneOf(task).repo)?.marking_time ?? MARKING_MS;

/** Asks for the marks of a revision that someone has yet to read. Gives the checks for marks that are no longer wanted. */
export function reconsiderMarks(tasks: Tasks, tx: Tx, task: TaskRow): CheckRow[] {
  const revision = task.status === "done" ? newestRevision(tx, task.no) : undefined;
  const asked = unfinishedChecks(tx, task).filter(({ purpose }) => purpose === "marks");
  if (!revision || (revision.state !== "open" && revision.state !== "proposed")) return asked;
  const { no, root, base, head, marks } = revision;
  const check = checkOn(revision);
  const isOwed = marks === null && check?.evidence?.ending === "passed" && markingMsOf(tasks, task) > 0;
  if (isOwed && !asked.some((row) => row.revision === no)) {
    queueCheck(tasks, tx, { task: task.no, purpose: "marks", revision: no, command: check.command, root, base, head });
  }
  return asked.filter((row) => row.revision !== no);
}

/** With no marks, it records that none can be had. */
export function recordMarks(tx: Tx, row: CheckRow, marks: LineMarks | undefined): void {
  const revision = revisionByNo(tx, row.revision ?? 0);
  updateRevision(tx, revision.no, { marks: JSON.stringify(marks ?? null) });
  if (!marks) return;
  const task = taskByNo(tx, row.task);
  const { changed, needEyes } = marks;
  tx.emit("revision.marked", { taskId: task.id, revision: revision.number, changed, needEyes });
}

// Running the candidates' tests on each other is a check, made with the tools of the first of them.

import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import type { CheckSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Crossing, Entrant } from "../../../ground/protocol/candidates.ts";
import { candidatesOf } from "../../tasks/candidates.ts";
import { pendingMessages } from "../../tasks/messages.ts";
import { announce } from "../../tasks/move.ts";
import { findTask, promptOf, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { updateWork } from "../../tasks/updates.ts";
import { type CheckRow, queueCheck, unfinishedChecks } from "../checks/queue.ts";
import { checkOn, newestRevision, type RevisionRow } from "../revisions/row.ts";

export const comparingChecks = (reader: Reader, task: TaskRow): CheckRow[] =>
  candidatesOf(reader, task).flatMap((one) =>
    unfinishedChecks(reader, one).filter(({ purpose }) => purpose === "candidates"),
  );

export function askForComparison(tasks: Tasks, tx: Tx, task: TaskRow, entrants: Entrant[]): void {
  const first = findTask(tx, entrants[0]?.id ?? "");
  const revision = newestRevision(tx, first.no) as RevisionRow;
  const { root, base, head } = revision;
  const command = checkOn(revision)?.command ?? "";
  updateWork(tx, task, { comparison: { entrants } });
  queueCheck(tasks, tx, { task: first.no, purpose: "candidates", command, root, base, head });
}

/** What the runner of that check is to compare. A name that the operator has given since is asked for too. */
export function contestFor(reader: Reader, first: TaskRow): CheckSpec["contest"] {
  const task = findTask(reader, first.parent ?? "");
  const asked = [promptOf(reader, task), ...pendingMessages(reader, task.no).map(({ text }) => text)].join("\n\n");
  return { entrants: workOf(task).comparison?.entrants ?? [], asked };
}

export function recordComparison(
  tasks: Tasks,
  tx: Tx,
  row: CheckRow,
  found: { crossing: Crossing } | { problem: string },
): void {
  const task = findTask(tx, taskByNo(tx, row.task).parent ?? "");
  updateWork(tx, task, { comparison: { entrants: workOf(task).comparison?.entrants ?? [], ...found } });
  announce(tasks, tx, task, task.status);
}

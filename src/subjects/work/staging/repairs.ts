// Tasks that clash in one place would clash with each other's repairs too, so they go back one at a time.

import type { Reader } from "../../../ground/ledger/sql.ts";
import { passesByItself } from "../../../ground/protocol/reasons.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { laneOf, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import type { RevisionRow } from "../revisions/row.ts";
import type { Misfit } from "./stack.ts";

/** The files in conflict, or else the check that fails. */
export const contestedBy = ({ conflicts, check }: Misfit): string[] => conflicts ?? [check?.command ?? ""];

/** Nothing waits for a repair that itself waits for the operator, for another task, or for an agent that is not there. */
export function isUnderWay({ lifecycle }: Tasks, task: TaskRow): boolean {
  const { status, reason } = task;
  if (status === "queued") return lifecycle.whyQueued(laneOf(task))?.reason !== "no_agent";
  return status === "waiting" ? reason !== "dependency" && passesByItself(reason) : !isFinished(status);
}

/** What is being mended among these revisions' tasks. A repair that has ended counts for as long as it is `unseen`. */
export function underRepair(tasks: Tasks, reader: Reader, open: RevisionRow[], unseen: Set<number>): Set<string> {
  return new Set(
    open.flatMap((revision) => {
      const task = taskByNo(reader, revision.task);
      const { rounds, contested = [] } = workOf(task);
      return rounds && (isUnderWay(tasks, task) || unseen.has(revision.no)) ? contested : [];
    }),
  );
}

/** Tasks that fail one check mostly do so for different reasons, so they take turns only once a repair has clashed anew. */
export function mustWait(task: TaskRow, misfit: Misfit, taken: Set<string>): boolean {
  return !!(misfit.conflicts ?? workOf(task).rounds) && contestedBy(misfit).some((place) => taken.has(place));
}

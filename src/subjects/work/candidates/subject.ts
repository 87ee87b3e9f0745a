import { Chores } from "../../../ground/host/chores.ts";
import { Alarm } from "../../../ground/host/clock.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import type { TaskStatus } from "../../../ground/protocol/task.ts";
import { formatStatus } from "../../../ground/protocol/wording.ts";
import { awaitingCandidates, candidateAround, hasCandidates, isUndecided } from "../../tasks/candidates.ts";
import type { Reacting } from "../../tasks/lifecycle.ts";
import { announce, requeue } from "../../tasks/move.ts";
import { findTask, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import { appendTranscript } from "../../tasks/transcript.ts";
import { viewOf } from "../../tasks/view.ts";
import { findCurrent } from "../../tasks/watching.ts";
import { dropCheck } from "../checks/ending.ts";
import { inTurn, tend } from "../heads/tending.ts";
import type { Workshop } from "../workshop.ts";
import { choose, contestOf } from "./choosing.ts";
import { comparingChecks } from "./comparing.ts";
import { decide } from "./deciding.ts";
import { comparisonOf } from "./describing.ts";
import { nameOf } from "./explaining.ts";

/** Several tries at one task, and the choice among them. */
export function candidateSubject(shop: Workshop): Reacting<"changed"> {
  const { tasks } = shop;
  const { clock, config, ledger, log } = tasks;
  const deciding = new Chores<number>(
    clock,
    shop.stopped,
    (no) =>
      inTurn(shop, no, async (site) => {
        const again = await decide(shop, site);
        if (again !== undefined) alarm.ringBy(again);
      }),
    (error, task) => log.error("Could not choose among a task's candidates", error, { task }),
  );
  const wakeAll = (): void => {
    for (const { no } of awaitingCandidates(ledger)) deciding.wake(no);
  };
  const alarm = new Alarm(clock, wakeAll);

  /** Shows on a task what has become of a candidate, or of a subtask of one. */
  const follow = (tx: Tx, part: TaskRow, previous: TaskStatus | undefined, candidate: TaskRow): void => {
    const task = findTask(tx, candidate.parent ?? "");
    if (!isUndecided(task)) return;
    if (part === candidate && previous !== part.status && part.status !== "queued" && part.status !== "claimed") {
      const view = viewOf(tasks, part);
      const text = `Candidate ${nameOf(part)}: ${formatStatus(view)}.${view.detail ? ` ${view.detail}` : ""}`;
      appendTranscript(tasks, tx, { task: task.no, number: 0 }, { type: "note", text }, tx.now);
    }
    const goesOnAgain = previous !== undefined && isFinished(previous) && !isFinished(part.status);
    if (!isFinished(task.status)) announce(tasks, tx, task, task.status);
    else if (goesOnAgain && !workOf(task).rejected) requeue(tasks, tx, task);
  };

  return {
    start() {
      wakeAll();
      config.onChange(wakeAll);
    },
    stop: () => alarm.stop(),
    changed(tx, task, previous) {
      const candidate = candidateAround(tx, task);
      if (candidate) return follow(tx, task, previous, candidate);
      if (task.reason === "candidates") tx.afterCommit(() => deciding.wake(task.no));
      else if (previous === "waiting") for (const check of comparingChecks(tx, task)) dropCheck(shop, tx, check);
    },
    handlers: {
      "task.compare": {
        async read({ id }) {
          const task = await findCurrent(tasks, contestOf(ledger, id).id);
          if (!hasCandidates(task)) throw new ColibriError("CONFLICT", `Task ${task.id} has no candidates to compare.`);
          return comparisonOf(tasks, task);
        },
      },
      "task.choose": {
        async prepare(params, caller) {
          const by = caller.scopes.has("approve") ? "operator" : "assistant";
          const { no } = await findCurrent(tasks, contestOf(ledger, params.id).id);
          await inTurn(shop, no, (site) => choose(shop, site, { ...params, by }));
          await tend(shop, no);
          return (tx) => ({ task: viewOf(tasks, taskByNo(tx, no)) });
        },
      },
    },
  };
}

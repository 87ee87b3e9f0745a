import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { AttemptEvent } from "../../../ground/protocol/attempt-event.ts";
import type { AttemptRow } from "../../tasks/attempt-row.ts";
import { laneOf, taskByNo } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import { stopAttempt } from "../../tasks/steering.ts";
import { recordComparison } from "../candidates/comparing.ts";
import { rememberFlaky } from "../evidence/flaky.ts";
import { recordMarks } from "../evidence/marks.ts";
import { takeVerdict } from "../revisions/verdicts.ts";
import type { Workshop } from "../workshop.ts";
import type { CheckRow } from "./queue.ts";
import { unfinishedChecks, updateCheck } from "./queue.ts";

/** A lost runner is no fault of the work, unless it keeps happening. */
const MOST_TRIES = 10;

function end(shop: Workshop, tx: Tx, { no }: CheckRow, problem?: Why): CheckRow {
  tx.afterCommit(() => shop.checked.notify(no));
  return updateCheck(tx, no, { state: "ended", ended_at: tx.now, problem: problem ? JSON.stringify(problem) : null });
}

/** Ends a check whose result is no longer wanted. */
export function dropCheck(shop: Workshop, tx: Tx, row: CheckRow): void {
  if (row.state === "ended") return;
  if (row.state === "running" && row.attempt) stopAttempt(shop.tasks, tx, { id: row.attempt, task: row.task });
  end(shop, tx, updateCheck(tx, row.no, { result: null }), { reason: "interrupted", detail: "It was called off." });
}

/** Takes in what a check's runner reports. One that was cut short has changed nothing, so it is simply run again. */
export function followCheck(shop: Workshop, tx: Tx, attempt: AttemptRow, event: AttemptEvent): void {
  const { type } = event;
  if (type !== "checked" && type !== "marked" && type !== "compared" && type !== "ended") return;
  const row = unfinishedChecks(tx, { no: attempt.task }).find((one) => one.attempt === attempt.id);
  if (!row) return;
  if (event.type === "marked") {
    recordMarks(tx, row, event.marks);
    end(shop, tx, row);
    return;
  }
  if (event.type === "compared") {
    recordComparison(shop.tasks, tx, end(shop, tx, row), { crossing: event.crossing });
    return;
  }
  if (event.type === "checked") {
    const { repo } = laneOf(taskByNo(tx, row.task));
    if (repo && event.evidence?.flaky) rememberFlaky(tx, repo, event.evidence.flaky.names);
    const { type: _, ...check } = event;
    updateCheck(tx, row.no, { result: JSON.stringify(check) });
    return;
  }
  const { outcome } = event;
  const failure = outcome.kind === "failed" ? { reason: outcome.reason, detail: outcome.detail } : undefined;
  if (row.result === null && (!failure || (failure.reason === "lost" && row.tries < MOST_TRIES))) {
    updateCheck(tx, row.no, { state: "queued" });
    return;
  }
  const ended = end(shop, tx, row, row.result === null ? failure : undefined);
  if (ended.purpose === "marks") recordMarks(tx, ended, undefined);
  if (ended.purpose === "candidates") recordComparison(shop.tasks, tx, ended, { problem: failure?.detail ?? "" });
  if (ended.purpose === "revision") takeVerdict(shop, tx, ended);
}

import { backoffMs } from "../../ground/host/backoff.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Outcome } from "../../ground/protocol/attempt-event.ts";
import type { Check } from "../../ground/protocol/task.ts";
import type { AttemptRow } from "./attempt-row.ts";
import { leaveMessage, pendingMessages } from "./messages.ts";
import { move, requeue } from "./move.ts";
import { laneOf, type TaskRow, workOf } from "./row.ts";
import type { State } from "./states.ts";
import { stopOrderOf } from "./steering.ts";
import { AWAITING_SUBTASKS, uncollected } from "./subtasks.ts";
import type { Tasks } from "./tasks.ts";
import { maxAttemptsOf } from "./view.ts";

const LONGEST_BACKOFF_MS = 15 * 60_000;
/** A lost runner is no fault of the task, unless it keeps happening. */
const MOST_LOST_IN_A_ROW = 10;

type Failure = Extract<Outcome, { kind: "failed" }>;

/** Closes an attempt, frees its slot, and moves its task to wherever the outcome leads. */
export function settle(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, outcome: Outcome): void {
  // Nothing reads the prompt any more, and the notes from memory in it would outlast `forget`.
  const ended = "UPDATE attempts SET ended_at = ?, outcome = ?, spec = json_set(spec, '$.prompt', '') WHERE id = ?";
  tx.run(ended, tx.now, JSON.stringify(outcome), attempt.id);
  tx.emit("attempt.ended", { taskId: task.id, attempt: attempt.number, outcome });
  const state = nextState(tasks, tx, task, attempt, outcome);
  task.live_attempt = null;
  tx.run("UPDATE tasks SET live_attempt = NULL, failures = ? WHERE no = ?", task.failures, task.no);
  if (state.status === "queued") requeue(tasks, tx, task);
  else move(tasks, tx, task, state);
  tx.afterCommit(tasks.dispatchSoon);
}

function nextState(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, outcome: Outcome): State {
  const order = stopOrderOf(attempt);
  const unsaved = outcome.kind === "failed" && outcome.reason === "save_failed";
  if (order?.status === "cancelled")
    return unsaved ? { ...order, reason: outcome.reason, detail: outcome.detail } : order;
  // Work that finished before a stop reached it is done, and must not run again. A question still wants its answer.
  const overtaken =
    outcome.kind === "done" && !isQuestion(order) && (order?.status !== "failed" || order.reason === "interrupted");
  if (order && !unsaved && !overtaken) return order;
  // Its check cannot be expected to pass without its subtasks' work.
  const turnEnded = outcome.kind === "done" || (outcome.kind === "failed" && outcome.reason === "verify_failed");
  if (turnEnded && uncollected(tx, task).length > 0) return AWAITING_SUBTASKS;
  switch (outcome.kind) {
    case "done":
      // A message that came too late for this attempt is owed another.
      return { status: pendingMessages(tx, task.no).length > 0 ? "queued" : "done" };
    case "parked":
      // Dispatch itself holds an agent until there is room again. A command cannot be resumed.
      if (outcome.reason === "disk" && laneOf(task).by === "agent") return { status: "queued" };
      return { status: "waiting", reason: outcome.reason, detail: outcome.detail };
    case "stopped":
      return afterFailure(tasks, tx, task, { kind: "failed", reason: "lost", detail: "Its runner was told to stop." });
    case "failed":
      return afterFailure(tasks, tx, task, outcome);
  }
}

const isQuestion = (order: State | undefined): boolean => order?.status === "waiting" && order.reason === "question";

function afterFailure(tasks: Tasks, tx: Tx, task: TaskRow, { reason, detail, passing }: Failure): State {
  const failed: State = { status: "failed", reason, detail };
  // A command may have had effects, and has no way to learn from a failure.
  if (laneOf(task).by === "command") return failed;
  if (reason === "lost") return keepsGettingLost(tx, task) ? failed : { status: "queued" };
  if (++task.failures >= maxAttemptsOf(tasks, task)) return failed;

  const { check } = workOf(task);
  if (reason === "verify_failed" && check) {
    leaveMessage(tasks, tx, task, feedbackOn(check));
    return { status: "queued" };
  }
  if (!passing) return failed;
  const delay = backoffMs(task.failures - 1, tasks.config.current.retry_delay, LONGEST_BACKOFF_MS);
  return { status: "waiting", reason: "backoff", detail: `${detail} It will be tried again.`, dueAt: tx.now + delay };
}

function keepsGettingLost(tx: Tx, task: TaskRow): boolean {
  const recent = tx.all<{ reason: string | null }>(
    `SELECT outcome ->> 'reason' AS reason FROM attempts WHERE task = ? ORDER BY number DESC LIMIT ${MOST_LOST_IN_A_ROW}`,
    task.no,
  );
  return recent.filter(({ reason }) => reason === "lost").length === MOST_LOST_IN_A_ROW;
}

export function feedbackOn(check: Check): string {
  const indent = (text: string): string => text.trimEnd().replace(/^/gm, "    ");
  return [
    `Colibri checked your work, and the check failed with exit code ${check.exitCode}. The check is:`,
    indent(check.command),
    "Its output ended with:",
    indent(check.output || "(nothing)"),
    "Fix the cause. Do not weaken the check.",
  ].join("\n\n");
}

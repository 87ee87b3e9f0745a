import { backoffMs } from "../../ground/host/backoff.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { EventOfType, Outcome } from "../../ground/protocol/attempt-event.ts";
import type { Role } from "../../ground/protocol/attempt-spec.ts";
import type { Reason } from "../../ground/protocol/reasons.ts";
import type { Closing } from "../../ground/protocol/revision.ts";
import { type AttemptRow, specOf } from "./attempt-row.ts";
import { escalate, givingUp } from "./escalation.ts";
import { pendingMessages } from "./messages.ts";
import { move, requeue } from "./move.ts";
import { laneOf, type TaskRow } from "./row.ts";
import type { State } from "./states.ts";
import { isQuestion, stopOrderOf } from "./steering.ts";
import { AWAITING_SUBTASKS, uncollected } from "./subtasks.ts";
import type { Tasks } from "./tasks.ts";
import { updateWork } from "./updates.ts";
import { maxAttemptsOf, verifyOf } from "./view.ts";

const LONGEST_BACKOFF_MS = 15 * 60_000;
/** A lost runner is no fault of the task, unless it keeps happening. */
const MOST_LOST_IN_A_ROW = 10;

/** Another agent would meet any other failure too. */
const LIES_WITH_THE_AGENT = new Set<Reason>(["agent_error", "model_error", "timeout", "resource"]);

const CUT_SHORT = "The command was cut short. Free some, and retry it if running it twice is safe.";

type Failure = Extract<Outcome, { kind: "failed" }>;

type Ended = EventOfType<"ended">;

/** Closes an attempt, and frees its slot. */
export function closeAttempt(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, outcome: Outcome): void {
  // Nothing reads the prompt any more, and the notes from memory in it would outlast `forget`.
  const ended =
    "UPDATE attempts SET ended_at = ?, outcome = ?, spec = json_set(spec, '$.prompt', '', '$.recap', '') WHERE id = ?";
  tx.run(ended, tx.now, JSON.stringify(outcome), attempt.id);
  tx.emit("attempt.ended", { taskId: task.id, attempt: attempt.number, outcome, role: attempt.role });
  tx.afterCommit(tasks.dispatchSoon);
  tx.afterCommit(() => tasks.activity.notify(task.no));
}

/** Moves a task to wherever the end of its work leads. */
export function settle(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, ended: Ended): void {
  const state =
    attempt.role === "review"
      ? tasks.lifecycle.reviewed(tx, task, attempt, ended)
      : nextState(tasks, tx, task, attempt, ended);
  task.live_attempt = null;
  tx.run("UPDATE tasks SET live_attempt = NULL, failures = ? WHERE no = ?", task.failures, task.no);
  if (state.status === "queued") requeue(tasks, tx, task);
  else move(tasks, tx, task, state);
}

/** Takes a task's work as finished. It is done at once only if there is nothing to record or to check. */
export function handIn(tasks: Tasks, tx: Tx, task: TaskRow, closing?: Closing, complaint?: string): State {
  const { by, repo } = laneOf(task);
  if (repo === undefined) updateWork(tx, task, { closing });
  if (repo === undefined && verifyOf(tasks, task) === undefined) {
    const shortfall = closing && givingUp(closing);
    return { status: shortfall && escalate(tasks, tx, task, shortfall) ? "queued" : "done" };
  }
  const said = closing ?? { outcome: "finished", summary: "", stated: true };
  updateWork(tx, task, { handIn: { ...said, complaint, by: by === "command" ? by : "agent" } });
  return { status: "started" };
}

function nextState(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, ended: Ended): State {
  // In format 10 the runner checked the work itself. Its check is now run anew.
  const judged = ended.outcome.kind === "failed" && ended.outcome.reason === "verify_failed";
  const outcome: Outcome = judged ? { kind: "done" } : ended.outcome;
  const order = stopOrderOf(attempt);
  const unsaved = outcome.kind === "failed" && outcome.reason === "save_failed";
  // A visit's end is no verdict on its task, though what stopped it may be.
  if (attempt.role === "visit" && !unsaved && (order?.status ?? "queued") === "queued") {
    return tasks.lifecycle.visited(tx, task, attempt);
  }
  if (order?.status === "cancelled")
    return unsaved ? { ...order, reason: outcome.reason, detail: outcome.detail } : order;
  // Work that finished before a stop reached it is done, and must not run again. A question still wants its answer.
  const overtaken =
    attempt.role === "work" &&
    outcome.kind === "done" &&
    !isQuestion(order) &&
    (order?.status !== "failed" || order.reason === "interrupted");
  if (order && !unsaved && !overtaken) {
    const isLooping = order.status === "waiting" && order.reason === "loop";
    if (isLooping && escalate(tasks, tx, task, { cause: "tries", detail: "It made the same call over and over." }))
      return { status: "queued" };
    return order.status === "done" ? handIn(tasks, tx, task) : order;
  }
  // Its check cannot be expected to pass without its subtasks' work.
  if (outcome.kind === "done" && uncollected(tx, task).length > 0) return AWAITING_SUBTASKS;
  switch (outcome.kind) {
    case "done":
      // A message that came too late for this attempt is owed another.
      if (ended.waits || pendingMessages(tx, task.no).length > 0) return { status: "queued" };
      return handIn(tasks, tx, task, ended.closing, ended.complaint);
    case "parked":
      if (outcome.reason !== "disk") return { status: "waiting", reason: outcome.reason, detail: outcome.detail };
      // Dispatch itself holds a task until there is room again. A command that has begun may have had effects.
      if (laneOf(task).by === "agent" || ended.unbegun) return { status: "queued" };
      return { status: "waiting", reason: "disk", detail: `${outcome.detail} ${CUT_SHORT}` };
    case "stopped":
      return afterFailure(tasks, tx, task, { kind: "failed", reason: "lost", detail: "Its runner was told to stop." });
    case "failed":
      // Only format 10 has `merge`. Its runner cannot finish a workspace once the program is replaced, and nothing has run.
      if (outcome.reason === "workspace_failed" && "merge" in (specOf(attempt).repo ?? {})) return { status: "queued" };
      return afterFailure(tasks, tx, task, outcome);
  }
}

function afterFailure(tasks: Tasks, tx: Tx, task: TaskRow, { reason, detail, passing }: Failure): State {
  const failed: State = { status: "failed", reason, detail };
  // A command may have had effects, and has no way to learn from a failure.
  if (laneOf(task).by === "command") return failed;
  if (reason === "lost") return keepsGettingLost(tx, task, "work") ? failed : { status: "queued" };
  if (++task.failures < maxAttemptsOf(tasks, task) && passing) return backOff(tasks, tx, task.failures, detail);
  const passesOn = LIES_WITH_THE_AGENT.has(reason) && escalate(tasks, tx, task, { cause: "tries", detail });
  return passesOn ? { status: "queued" } : failed;
}

/** The wait before another try, after this many failures. */
export function backOff(tasks: Tasks, tx: Tx, failures: number, detail: string): State {
  const delay = backoffMs(failures - 1, tasks.config.current.retry_delay, LONGEST_BACKOFF_MS);
  return { status: "waiting", reason: "backoff", detail: `${detail} It will be tried again.`, dueAt: tx.now + delay };
}

export function keepsGettingLost(tx: Tx, task: TaskRow, role: Role): boolean {
  const recent = tx.all<{ reason: string | null }>(
    `SELECT outcome ->> 'reason' AS reason FROM attempts WHERE task = ? AND role = ? ORDER BY rowid DESC LIMIT ${MOST_LOST_IN_A_ROW}`,
    task.no,
    role,
  );
  return recent.filter(({ reason }) => reason === "lost").length === MOST_LOST_IN_A_ROW;
}

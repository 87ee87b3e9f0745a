import { Alarm } from "../../ground/host/clock.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { attemptById } from "../tasks/attempt-row.ts";
import type { Lifecycle } from "../tasks/lifecycle.ts";
import { leaveMessage } from "../tasks/messages.ts";
import { findTask, isBeingChecked, laneOf, type TaskRow } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import { hold, park, resume } from "../tasks/steering.ts";
import { type ApprovalRow, closeApproval, needsOf, openApprovals, refusalOf, updateApproval } from "./approvals.ts";
import type { Gate, GatePart } from "./gate.ts";

const RETRY_MS = 5000;
const QUOTED_LENGTH = 4000;

export function whyWaiting(approval: ApprovalRow): Why {
  const what = needsOf(approval)[0]?.text ?? clipEnd(approval.summary, 200);
  return { reason: "approval", detail: `${what}: this needs your answer. See: colibri approvals ${approval.id}` };
}

/** The first open approval that keeps a task from going on. One that its agent was told of, and works on past, does not. */
function awaitedBy(tx: Tx, task: TaskRow): ApprovalRow | undefined {
  const isAtWork = task.live_attempt !== null && attemptById(tx, task.live_attempt).stop === null;
  return openApprovals(tx, task.id).find(
    (approval) => isHeld(tx, task, approval) || (approval.kind === "call" && (!isAtWork || approval.park_at !== null)),
  );
}

/** Whether the call is still being held, in which case its answer reaches the agent that way. */
function isHeld(tx: Tx, task: TaskRow, { held_by, held_until }: ApprovalRow): boolean {
  if (held_by === null || held_by !== task.live_attempt || (held_until ?? 0) <= tx.now) return false;
  return attemptById(tx, held_by).stop === null;
}

function newsOf(approval: ApprovalRow): string {
  const { state, kind, tool, summary, note } = approval;
  const quoted = clipEnd(summary, QUOTED_LENGTH).replace(/^/gm, "    ");
  const asked = kind === "host" ? "A program of yours tried to reach:" : `You asked to make this ${tool} call:`;
  const next = kind === "host" ? "It can be reached now." : "It has not run yet. Make exactly the same call again.";
  const answer = state === "approved" ? `It is approved${note ? ` (${note})` : ""}. ${next}` : refusalOf(approval);
  return [asked, quoted, answer].join("\n\n");
}

/** Shows a task as waiting while it is, and tells its agent an answer that no held call will bring it. */
function followApproval(gate: Gate, tx: Tx, approval: ApprovalRow): void {
  const { tasks } = gate;
  if (approval.task === null || (approval.kind !== "call" && approval.kind !== "host")) return;
  const task = findTask(tx, approval.task);
  // A check that asked for a host is no concern of the agent's.
  if (isFinished(task.status) || isBeingChecked(task)) return;
  const isNews = approval.kind === "call" ? approval.state !== "open" : approval.state === "approved";
  if (isNews && laneOf(task).by === "agent" && approval.decided_by !== "policy" && !isHeld(tx, task, approval)) {
    leaveMessage(tasks, tx, task, newsOf(approval));
  }
  // A routine that has yet to start is moved on by its screening.
  if (task.live_attempt === null && laneOf(task).by === "command") return;
  const awaited = awaitedBy(tx, task);
  if (!awaited) resume(tasks, tx, task, "approval");
  else if (task.status !== "waiting" || (task.reason === "approval" && approval.state !== "open"))
    hold(tasks, tx, task, whyWaiting(awaited));
}

/** What was asked or granted for a task ends with it. A failed one keeps what a retry would need again. */
function closeFor(gate: Gate, tx: Tx, task: TaskRow): void {
  const failed = task.status === "failed";
  for (const approval of openApprovals(tx, task.id)) {
    if (approval.kind === "reply" ? task.status !== "cancelled" : approval.kind === "host" && failed) continue;
    closeApproval(gate, tx, approval, "expired", "colibri", `Its task is ${task.status}.`);
  }
  if (failed) return;
  tx.run("UPDATE approvals SET state = 'expired' WHERE task = ? AND state = 'approved'", task.id);
  tx.run("DELETE FROM grants WHERE task = ?", task.id);
}

/** Keeps tasks in step with their approvals: waiting, parked after a while, and going again once answered. */
export function followApprovals(gate: Gate): GatePart & Pick<Lifecycle, "changed"> {
  const { tasks } = gate;
  const { clock, ledger } = tasks;
  const LIVE = "FROM approvals WHERE state IN ('open', 'approved')";

  const ring = (tx: Tx): void => {
    for (const approval of tx.all<ApprovalRow>(`SELECT * ${LIVE} AND expires_at <= ?`, tx.now)) {
      if (approval.state === "open")
        closeApproval(gate, tx, approval, "expired", "colibri", "No one answered in time.");
      else
        tx.run("UPDATE approvals SET state = 'expired', note = 'It was not used in time.' WHERE id = ?", approval.id);
    }
    for (const approval of tx.all<ApprovalRow>(`SELECT * ${LIVE} AND park_at <= ?`, tx.now)) {
      tx.run("UPDATE approvals SET park_at = NULL WHERE id = ?", approval.id);
      const task = findTask(tx, approval.task ?? "");
      // An attempt that is stopping for another reason keeps that reason.
      if (task.live_attempt && attemptById(tx, task.live_attempt).stop === null) {
        park(tasks, tx, task, whyWaiting(approval));
      }
    }
  };
  const arm = (): void => {
    const next = ledger.get<{ at: number | null }>(
      `SELECT min(min(expires_at, coalesce(park_at, expires_at))) AS at ${LIVE}`,
    );
    if (next?.at) alarm.ringBy(next.at);
  };
  const alarm = new Alarm(clock, () => {
    ledger.write(ring).then(arm, () => alarm.ringBy(clock.now() + RETRY_MS));
  });

  const approvalChanged: GatePart["approvalChanged"] = (tx, approval) => {
    alarm.ringBy(Math.min(approval.expires_at, approval.park_at ?? Infinity));
    followApproval(gate, tx, approval);
  };
  const changed: Lifecycle["changed"] = (tx, task, previous) => {
    if (previous !== task.status && isFinished(task.status)) closeFor(gate, tx, task);
  };
  return { approvalChanged, changed, start: arm, stop: () => alarm.stop() };
}

/** The operator has spoken again, and may have changed their mind, so the same call may be put to them again. */
export function forgetDenials(tx: Tx, task: TaskRow): void {
  tx.run("UPDATE approvals SET fingerprint = '' WHERE task = ? AND state = 'denied'", task.id);
}

/** Resolves when none of a task's calls waits for an answer. Meanwhile the task may be parked. */
export async function untilSettled(gate: Gate, taskId: string, signal: AbortSignal): Promise<void> {
  const { ledger, clock, config } = gate.tasks;
  const waits = (): boolean => openApprovals(ledger, taskId).some(({ kind }) => kind === "call");
  if (!waits()) return;
  await ledger.write((tx) => {
    const parkAt = clock.now() + Math.round(config.current.approvals.park_after);
    for (const approval of openApprovals(tx, taskId)) {
      if (approval.kind === "call") updateApproval(gate, tx, approval, { park_at: approval.park_at ?? parkAt });
    }
  });
  while (waits()) await gate.answered.next(taskId, signal);
}

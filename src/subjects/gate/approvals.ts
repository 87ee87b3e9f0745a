import { randomId } from "../../ground/host/ids.ts";
import { stripSecretsFrom } from "../../ground/host/secrets.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import type { Approval, Need } from "../../ground/protocol/methods/gate.ts";
import { ID_LENGTH } from "./by-prefix.ts";
import { SUMMARY_LENGTH } from "./decisions.ts";
import type { Gate } from "./gate.ts";
import type { Screening } from "./jev/screening.ts";

export interface ApprovalRow {
  id: string;
  kind: Approval["kind"];
  state: Approval["state"];
  task: string | null;
  repo: string | null;
  asker: string;
  fingerprint: string;
  tool: string;
  summary: string;
  needs: string;
  rule: string;
  reason: string;
  caveat: string | null;
  reviewed: number;
  unscreened: string | null;
  held_by: string | null;
  held_until: number | null;
  park_at: number | null;
  opened_at: number;
  expires_at: number;
  decided_at: number | null;
  decided_by: string | null;
  note: string | null;
}

type Fixed = "kind" | "task" | "repo" | "asker" | "fingerprint" | "tool" | "summary" | "needs" | "caveat";
type NewApproval = Pick<ApprovalRow, Fixed | "rule" | "reason" | "reviewed" | "unscreened">;

export const needsOf = (approval: ApprovalRow): Need[] => JSON.parse(approval.needs);

export function jevsPartIn(screening: Screening | undefined): Pick<ApprovalRow, "reviewed" | "unscreened"> {
  const unscreened = screening?.route === "unanswered" ? JSON.stringify(screening.request) : null;
  return { reviewed: Number(screening?.route === "review"), unscreened };
}

export function approvalView(row: ApprovalRow): Approval {
  const { id, kind, state, asker, tool, summary, rule, reason } = row;
  return {
    ...{ id, kind, state, asker, tool, summary, rule, reason },
    taskId: row.task ?? undefined,
    repo: row.repo ?? undefined,
    needs: needsOf(row),
    caveat: row.caveat ?? undefined,
    openedAt: row.opened_at,
    expiresAt: row.expires_at,
    decidedBy: row.decided_by ?? undefined,
    note: row.note ?? undefined,
  };
}

/** Events go to webhooks and stay in the log, so they carry less than the operator is shown. */
function eventOf(row: ApprovalRow): { approval: Approval } {
  return { approval: stripSecretsFrom(approvalView({ ...row, summary: clipEnd(row.summary, SUMMARY_LENGTH) })) };
}

export function approvalById(reader: Reader, id: string | null): ApprovalRow | undefined {
  return reader.get("SELECT * FROM approvals WHERE id = ?", id);
}

/** The approval that bears on a call: one that is open, approved and not yet used, or denied. */
export function approvalFor(reader: Reader, fingerprint: string): ApprovalRow | undefined {
  return reader.get(
    "SELECT * FROM approvals WHERE fingerprint = ? AND +state IN ('open', 'approved', 'denied') ORDER BY rowid DESC",
    fingerprint,
  );
}

export function openApprovals(reader: Reader, taskId?: string): ApprovalRow[] {
  return taskId === undefined
    ? reader.all("SELECT * FROM approvals WHERE state = 'open' ORDER BY rowid")
    : reader.all("SELECT * FROM approvals WHERE task = ? AND state = 'open' ORDER BY rowid", taskId);
}

/** Writes the fields of an approval that change, and tells those who follow it. */
export function updateApproval(gate: Gate, tx: Tx, approval: ApprovalRow, update: Partial<ApprovalRow>): void {
  tx.run(
    `UPDATE approvals SET state = $state, rule = $rule, reason = $reason, reviewed = $reviewed,
       unscreened = $unscreened, held_by = $held_by, held_until = $held_until, park_at = $park_at,
       expires_at = $expires_at, decided_at = $decided_at, decided_by = $decided_by, note = $note
     WHERE id = $id`,
    Object.assign(approval, update),
  );
  gate.approvalChanged(tx, approval);
}

export function openApproval(gate: Gate, tx: Tx, fields: NewApproval): ApprovalRow {
  const approval = tx.get<ApprovalRow>(
    `INSERT INTO approvals (id, kind, state, task, repo, asker, fingerprint, tool, summary, needs, rule, reason, caveat,
       reviewed, unscreened, opened_at, expires_at)
     VALUES ($id, $kind, 'open', $task, $repo, $asker, $fingerprint, $tool, $summary, $needs, $rule, $reason, $caveat,
       $reviewed, $unscreened, $now, $now + $lasts) RETURNING *`,
    { ...fields, id: randomId(ID_LENGTH), now: tx.now, lasts: Math.round(settingsOf(gate).expire_after) },
  ) as ApprovalRow;
  tx.emit("approval.opened", eventOf(approval));
  gate.approvalChanged(tx, approval);
  return approval;
}

/** Answers an approval that is open. */
export function closeApproval(
  gate: Gate,
  tx: Tx,
  approval: ApprovalRow,
  state: "approved" | "denied" | "expired",
  by: string,
  note?: string,
): void {
  const closed = { state, decided_at: tx.now, decided_by: by, note: note || null, unscreened: null, park_at: null };
  const usableUntil = state === "approved" ? tx.now + Math.round(settingsOf(gate).expire_after) : approval.expires_at;
  tx.emit("approval.closed", eventOf({ ...approval, ...closed }));
  updateApproval(gate, tx, approval, { ...closed, expires_at: usableUntil });
  tx.afterCommit(() => {
    gate.answered.notify(approval.id);
    if (approval.task !== null) gate.answered.notify(approval.task);
  });
}

/** An approval is good for one call. */
export function useApproval(tx: Tx, approval: ApprovalRow): void {
  tx.run("UPDATE approvals SET state = 'used' WHERE id = ?", approval.id);
}

/** Why the call that an approval was for does not go ahead, for its agent. */
export function refusalOf({ state, decided_by, note }: ApprovalRow): string {
  if (state === "expired") return "No answer came, so it was not done. Carry on without it, and say what is missing.";
  const why = note ? `: ${note.replace(/[.\s]+$/, "")}` : "";
  const who = decided_by === JEV ? "Screening blocked it" : "The operator denied it";
  return `${who}${why}. That is final: do not try it again in any form. Carry on without it, or say why you cannot.`;
}

/** Who decides an approval that was open only while Jev was away. */
export const JEV = "jev";

export const settingsOf = (gate: Gate): Gate["tasks"]["config"]["current"]["approvals"] =>
  gate.tasks.config.current.approvals;

import type { Tx } from "../../ground/ledger/ledger.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Grant } from "../../ground/protocol/methods/gate.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { formatDuration } from "../../ground/protocol/wording.ts";
import { type ApprovalRow, approvalView, closeApproval, needsOf, openApprovals, settingsOf } from "./approvals.ts";
import { findByPrefix } from "./by-prefix.ts";
import type { Gate } from "./gate.ts";
import { addGrant, isGranted } from "./grants.ts";

type Params = ParsedParams<"approval.decide">;

function requireOpen({ id, state, decided_at, decided_by, note }: ApprovalRow, now: number): void {
  if (state === "open") return;
  const ago = `${formatDuration(now - (decided_at ?? now))} ago`;
  if (state === "expired") throw new ColibriError("CONFLICT", `Approval ${id} has expired. ${note ?? ""}`.trim());
  const verb = state === "denied" ? "denied" : "approved";
  throw new ColibriError("CONFLICT", `Approval ${id} was already decided: ${verb} by ${decided_by}, ${ago}.`);
}

function grantsFor(gate: Gate, tx: Tx, approval: ApprovalRow, params: Params, by: string): Grant[] {
  const { id, kind, task, repo } = approval;
  // No program makes do with one connection, so a host is never approved for less than its task.
  const widen = params.widen ?? (kind === "host" && params.decision === "approve" ? "task" : undefined);
  const refuse = (why: string): never => {
    throw new ColibriError("INVALID_PARAMS", why);
  };
  if (!widen)
    return params.forSeconds === undefined ? [] : refuse("Only a grant to a task or a repository has a duration.");
  if (params.decision === "deny") refuse("A denial cannot be widened. To block an effect for good, add a policy.");
  if (needsOf(approval).length === 0) refuse(`Approval ${id} is a review, with no effect to grant. Approve it once.`);
  if (approval[widen] === null)
    refuse(`Approval ${id} has no ${widen === "repo" ? "repository" : "task"} to widen it to.`);
  const holder = widen === "task" ? { task, repo: null } : { task: null, repo };
  const usual = widen === "repo" ? settingsOf(gate).grant_for : undefined;
  const lastsMs = params.forSeconds === undefined ? usual : params.forSeconds * 1000;
  return needsOf(approval).map((need) => addGrant(tx, need, holder, by, lastsMs));
}

/** Whether grants now give all that an approval asks. They never stand in for a review that Jev wants or owes. */
export function isCovered(tx: Tx, approval: ApprovalRow): boolean {
  if (approval.reviewed || approval.unscreened !== null) return false;
  return needsOf(approval).every((need) => isGranted(tx, need, approval, tx.now));
}

export function decide(gate: Gate, tx: Tx, params: Params, by: string): Result<"approval.decide"> {
  const approval = findByPrefix<ApprovalRow>(tx, "approval", params.id);
  requireOpen(approval, tx.now);
  const grants = grantsFor(gate, tx, approval, params, by);
  closeApproval(gate, tx, approval, params.decision === "approve" ? "approved" : "denied", by, params.reason);
  const released = grants.length === 0 ? [] : openApprovals(tx).filter((other) => isCovered(tx, other));
  for (const other of released) closeApproval(gate, tx, other, "approved", by, params.reason);
  return { approval: approvalView(approval), grants, released: released.map(approvalView) };
}

import type { Tx } from "../../../ground/ledger/ledger.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Verdict } from "../../../ground/protocol/effect.ts";
import { laneOf, promptOf, requestOf, type TaskRow } from "../../tasks/row.ts";
import { changeLane, updateRequest } from "../../tasks/updates.ts";
import { type ApprovalRow, JEV, jevsPartIn, openApproval, useApproval } from "../approvals.ts";
import { type Entry, recordDecision } from "../decisions.ts";
import type { Gate } from "../gate.ts";
import { type PromptScreening, screenPrompt } from "../jev/prompts.ts";
import { verdictOf } from "../jev/screening.ts";
import { identityOf, SANDBOXED } from "../question.ts";
import type { Fate, ScreeningRow } from "./screenings.ts";

const REVIEWED_LENGTH = 200_000;

/** Records what the slow work on a screening came to. `task` is as it stands by then. */
type Step = (tx: Tx, task: TaskRow) => Fate;

function entryOf(gate: Gate, task: TaskRow, tool: string, summary: string, verdict: Verdict): Entry {
  const asker = task.parent === null || tool === "reply" ? "operator" : `task:${task.parent}`;
  return { ...verdict, asker, tool, summary, taskId: task.id, policyHash: gate.floor.hash };
}

function afterJev(gate: Gate, kind: "prompt" | "reply", text: string, screening: PromptScreening): Step {
  return (tx, task) => {
    const entry = { ...entryOf(gate, task, kind, text, verdictOf(screening)), jev: screening.answer };
    const { asker, decision, rule, reason } = entry;
    if (decision === "require_grant") {
      const { id } = openApproval(gate, tx, {
        ...{ kind, asker, rule, reason, tool: kind, fingerprint: "", needs: "[]", ...jevsPartIn(screening) },
        task: task.id,
        repo: laneOf(task).repo ?? null,
        summary: clipEnd(text, REVIEWED_LENGTH),
        caveat: text.length > REVIEWED_LENGTH ? "This is only the start of the text." : null,
      });
      recordDecision(tx, { ...entry, approvalId: id });
      return { to: "wait", approvalId: id };
    }
    recordDecision(tx, entry);
    if (screening.routine) {
      changeLane(tx, task, { ...laneOf(task), by: "command" });
      updateRequest(tx, task, { command: screening.routine.command, routine: { name: screening.routine.name } });
    }
    return decision === "allow" ? { to: "pass" } : { to: "refuse", detail: reason };
  };
}

function afterAnswer(gate: Gate, approval: ApprovalRow): Step {
  const { id, state, decided_by, note, tool, summary } = approval;
  const approved = state === "approved";
  const how = state === "expired" ? "Not approved" : `${approved ? "Approved" : "Denied"} by ${decided_by}`;
  const reason = note ? `${how}: ${note}` : `${how}.`;
  return (tx, task) => {
    const entry = entryOf(gate, task, tool, summary, { decision: approved ? "allow" : "block", rule: state, reason });
    recordDecision(tx, { ...entry, approvalId: id });
    if (approved) useApproval(tx, approval);
    return approved ? { to: "pass" } : { to: "refuse", detail: reason };
  };
}

async function authoriseRoutine(gate: Gate, task: TaskRow, signal: AbortSignal): Promise<Step> {
  const { command, routine } = requestOf(task);
  const name = routine?.name ?? "";
  const call = { tool: "exec", input: { argv: command, cwd: SANDBOXED.workspace } };
  const context = { ...SANDBOXED, disposable: true, identity: identityOf(gate.tasks, task) };
  const question = { call, context, asker: `routine:${name}`, taskId: task.id, waitMs: 0 };
  const { allow, reason, approvalId, opening } = await gate.authorise(question, signal);
  return (tx, current) => {
    if (approvalId !== undefined) return { to: "wait", approvalId };
    if (!allow) return { to: "refuse", detail: reason };
    updateRequest(tx, current, { routine: { name, passedFor: current.attempts + 1, opening } });
    return { to: "pass" };
  };
}

/** Does the slow work on a screening. `approval` is the one that it waited for, which has closed. */
export async function nextStep(
  gate: Gate,
  row: ScreeningRow,
  task: TaskRow,
  approval: ApprovalRow | undefined,
  signal: AbortSignal,
): Promise<Step> {
  // Once Jev is back it is asked afresh, since a prompt that it passes may yet be a routine's.
  const askAgain = approval?.state === "approved" && (row.kind === "routine" || approval.decided_by === JEV);
  if (approval && !askAgain) return afterAnswer(gate, approval);
  if (row.kind === "routine") return authoriseRoutine(gate, task, signal);
  const text = row.reply ?? promptOf(gate.tasks.ledger, task);
  const screening = await screenPrompt(gate, task, text, row.kind === "prompt");
  return screening ? afterJev(gate, row.kind, text, screening) : () => ({ to: "pass" });
}

/** Records what Jev would have done with a text that has gone on without it. */
export async function shadow(gate: Gate, task: TaskRow, kind: "prompt" | "reply", text: string): Promise<void> {
  const screening = await screenPrompt(gate, task, text, kind === "prompt");
  if (!screening) return;
  const entry = { ...entryOf(gate, task, kind, text, verdictOf(screening)), jev: screening.answer, shadow: true };
  gate.tasks.ledger.writeLater("record a shadow decision", (tx) => recordDecision(tx, entry));
}

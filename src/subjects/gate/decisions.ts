import { stripSecrets } from "../../ground/host/secrets.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import type { Decision, Effect, Verdict } from "../../ground/protocol/effect.ts";
import type { DecisionRecord, JevAnswer, Opening } from "../../ground/protocol/methods/gate.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { liveAttempts } from "../tasks/attempt-row.ts";
import { findTask } from "../tasks/row.ts";
import type { Circumstances } from "./floor/policy.ts";

export const SUMMARY_LENGTH = 1000;
const PAGE = 50;

/** What System 0 saw of a call, and what it alone said. */
export interface Judged extends Circumstances {
  /** Without what only a grant or a push needs. */
  effects: Omit<Effect, "key" | "push">[];
  decision: Decision;
}

export interface Entry extends Verdict {
  taskId?: string;
  attempt?: string;
  ask?: number;
  asker: string;
  tool: string;
  summary: string;
  policyHash: string;
  approvalId?: string;
  judged?: Judged;
  opening?: Opening;
  jev?: JevAnswer;
  shadow?: boolean;
}

export interface DecisionRow extends Verdict {
  no: number;
  at: number;
  task: string | null;
  asker: string;
  tool: string;
  summary: string;
  policy_hash: string;
  approval: string | null;
  judged: string | null;
  opening: string | null;
  jev: string | null;
  shadow: number;
}

const jsonOrNull = (value: unknown): string | null => (value === undefined ? null : JSON.stringify(value));

function viewOf(row: Omit<DecisionRow, "no">, no: number): DecisionRecord {
  const { at, asker, tool, summary, decision, rule, reason } = row;
  return {
    no,
    at,
    asker,
    tool,
    summary,
    decision,
    rule,
    reason,
    taskId: row.task ?? undefined,
    policyHash: row.policy_hash,
    approvalId: row.approval ?? undefined,
    jev: row.jev === null ? undefined : JSON.parse(row.jev),
    shadow: row.shadow ? true : undefined,
  };
}

/** Puts a decision in the record and the event log. */
export function recordDecision(tx: Tx, entry: Entry): void {
  const row = {
    at: tx.now,
    task: entry.taskId ?? null,
    attempt: entry.attempt ?? null,
    ask: entry.ask ?? null,
    asker: entry.asker,
    tool: entry.tool,
    summary: stripSecrets(clipEnd(entry.summary, SUMMARY_LENGTH)),
    decision: entry.decision,
    rule: entry.rule,
    reason: entry.decision === "allow" ? entry.reason : stripSecrets(entry.reason),
    policy_hash: entry.policyHash,
    approval: entry.approvalId ?? null,
    judged: jsonOrNull(entry.judged),
    opening: jsonOrNull(entry.opening),
    jev: jsonOrNull(entry.jev),
    shadow: Number(entry.shadow === true),
  };
  const { lastInsertRowid } = tx.run(
    `INSERT INTO decisions (at, task, attempt, ask, asker, tool, summary, decision, rule, reason, policy_hash,
       approval, judged, opening, jev, shadow)
     VALUES ($at, $task, $attempt, $ask, $asker, $tool, $summary, $decision, $rule, $reason, $policy_hash,
       $approval, $judged, $opening, $jev, $shadow)`,
    row,
  );
  tx.emit("gate.decided", { decision: viewOf(row, lastInsertRowid) });
}

/** The last thing decided on one of a runner's questions. */
export function decisionOn(reader: Reader, attempt: string, ask: number | undefined): DecisionRow | undefined {
  return reader.get("SELECT * FROM decisions WHERE attempt = ? AND ask = ? ORDER BY no DESC", attempt, ask ?? null);
}

export function listDecisions(reader: Reader, params: ParsedParams<"decision.list">): Result<"decision.list"> {
  const { taskId, decision, limit = PAGE, cursor } = params;
  const filters = [
    "no < $before",
    ...(taskId === undefined ? [] : ["task = $task"]),
    ...(decision === undefined ? [] : ["decision = $decision"]),
    // Spelled out, so that the partial index is used.
    ...(decision === undefined || decision === "allow" || taskId !== undefined ? [] : ["decision != 'allow'"]),
  ];
  const rows = reader.all<DecisionRow>(
    `SELECT * FROM decisions WHERE ${filters.join(" AND ")} ORDER BY no DESC LIMIT $limit`,
    {
      before: Number(cursor ?? Number.MAX_SAFE_INTEGER),
      task: taskId && findTask(reader, taskId).id,
      decision,
      limit: limit + 1,
    },
  );
  const decisions = rows.slice(0, limit).map((row) => viewOf(row, row.no));
  return { decisions, next: rows.length > limit ? String(decisions.at(-1)?.no) : undefined };
}

const MOST_WISHES = 5;

/** The latest calls of a task that were noted as its wish, each once, oldest first. */
export function wishesOf(reader: Reader, taskId: string): string[] {
  const latest = `SELECT summary FROM decisions WHERE task = ? AND rule = 'wish'
    GROUP BY summary ORDER BY max(no) DESC LIMIT ${MOST_WISHES}`;
  return reader
    .all<Pick<DecisionRow, "summary">>(latest, taskId)
    .map(({ summary }) => summary)
    .reverse();
}

const PRUNED_AT_ONCE = 5000;

/** For retention: removes some of what was settled before this time, and gives the count. Call it until that is 0. */
export function pruneDecisions(tx: Tx, before: number): number {
  const live = JSON.stringify(liveAttempts(tx).map(({ id }) => id));
  const decisions = `DELETE FROM decisions WHERE no IN (SELECT no FROM decisions ORDER BY no LIMIT ${PRUNED_AT_ONCE})
    AND at < ? AND coalesce(attempt, '') NOT IN (SELECT value FROM json_each(?))`;
  const approvals = `DELETE FROM approvals WHERE state IN ('used', 'denied', 'expired') AND decided_at < ?
    AND id NOT IN (SELECT approval FROM screenings WHERE approval IS NOT NULL)`;
  const grants = "DELETE FROM grants WHERE expires_at < ?";
  return tx.run(decisions, before, live).changes + tx.run(approvals, before).changes + tx.run(grants, before).changes;
}

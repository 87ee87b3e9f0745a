import { backoffMs } from "../../../ground/host/backoff.ts";
import { Alarm } from "../../../ground/host/clock.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import { type ApprovalRow, approvalById, closeApproval, JEV, updateApproval } from "../approvals.ts";
import { isCovered } from "../deciding.ts";
import { recordDecision } from "../decisions.ts";
import type { Gate, GatePart } from "../gate.ts";
import { type Screening, screen, verdictOf } from "./screening.ts";

const LONGEST_DELAY_MS = 60_000;
const UNANSWERED = verdictOf({ route: "unanswered", request: { state: {}, questions: {} } });

function applyAnswer(gate: Gate, tx: Tx, id: string, screening: Screening): void {
  const approval = approvalById(tx, id);
  if (approval?.state !== "open") return;
  const { task, asker, tool, summary } = approval;
  const verdict = verdictOf(screening);
  const policyHash = gate.floor.hash;
  recordDecision(tx, {
    ...verdict,
    asker,
    tool,
    summary,
    policyHash,
    taskId: task ?? undefined,
    approvalId: id,
    jev: screening.answer,
  });
  if (screening.route === "block") {
    closeApproval(gate, tx, approval, "denied", JEV);
    return;
  }
  updateApproval(gate, tx, approval, {
    unscreened: null,
    reviewed: Number(screening.route === "review"),
    rule: approval.rule === UNANSWERED.rule ? verdict.rule : approval.rule,
    reason: approval.reason.replace(UNANSWERED.reason, verdict.reason),
  });
  // Jev's word releases only what was held for Jev alone.
  if (isCovered(tx, approval)) closeApproval(gate, tx, approval, "approved", JEV);
}

/** Asks Jev again about each approval that is open for want of its answer: one request at a time while it is failing. */
export function retryUnanswered(gate: Gate): GatePart {
  const { clock, config, ledger, log } = gate.tasks;
  let failures = 0;
  let running = false;
  let stopped = false;

  const waiting = (): Pick<ApprovalRow, "id">[] =>
    ledger.all("SELECT id FROM approvals WHERE state = 'open' AND unscreened IS NOT NULL ORDER BY rowid");

  /** Gives how long the server asked to be left alone. */
  const retry = async (): Promise<number> => {
    const ids = waiting();
    // A different one leads each time, so one request that always fails does not hold up the rest.
    for (const { id } of [...ids.splice(failures % (ids.length || 1)), ...ids]) {
      const { jev } = config.current;
      const { unscreened, task } = approvalById(ledger, id) ?? {};
      // With Jev switched off meanwhile, what it never passed is left to the operator.
      if (!jev || !unscreened) continue;
      const screening = await screen(gate, jev, JSON.parse(unscreened), task ?? undefined);
      if (screening.route === "unanswered") {
        // One task's spent budget says nothing about the others.
        if (screening.overBudget) continue;
        failures++;
        return screening.retryAfterMs ?? 0;
      }
      await ledger.write((tx) => applyAnswer(gate, tx, id, screening));
    }
    failures = waiting().length > 0 ? failures + 1 : 0;
    return 0;
  };
  const arm = (atLeastMs = 0): void => {
    const { jev } = config.current;
    if (!jev || running || stopped || waiting().length === 0) return;
    alarm.ringBy(clock.now() + Math.max(atLeastMs, backoffMs(failures, jev.retry_delay, LONGEST_DELAY_MS)));
    running = true;
  };
  const alarm = new Alarm(clock, async () => {
    const askedFor = await retry().catch(
      (error: unknown) => void (stopped || log.error("Could not ask Jev again", error)),
    );
    running = false;
    arm(askedFor);
  });

  config.onChange(arm);
  return {
    approvalChanged(tx, { unscreened }) {
      if (unscreened !== null) tx.afterCommit(arm);
    },
    start: arm,
    stop() {
      stopped = true;
      alarm.stop();
    },
  };
}

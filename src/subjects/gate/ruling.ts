import type { Tx } from "../../ground/ledger/ledger.ts";
import type { JudgedEffect, Judgement, Verdict } from "../../ground/protocol/effect.ts";
import type { Need, Ruling } from "../../ground/protocol/methods/gate.ts";
import { type AttemptRow, liveAttempt, liveAttemptOf } from "../tasks/attempt-row.ts";
import { taskByNo } from "../tasks/row.ts";
import { park } from "../tasks/steering.ts";
import { appendTranscript } from "../tasks/transcript.ts";
import {
  type ApprovalRow,
  approvalById,
  approvalFor,
  closeApproval,
  jevsPartIn,
  needsOf,
  openApproval,
  openApprovals,
  refusalOf,
  settingsOf,
  updateApproval,
  useApproval,
} from "./approvals.ts";
import { decisionOn, type Entry, recordDecision } from "./decisions.ts";
import { describeEffect } from "./floor/policy.ts";
import type { Gate } from "./gate.ts";
import { isGranted } from "./grants.ts";
import { type Screening, verdictOf } from "./jev/screening.ts";
import { planFor } from "./opening.ts";
import { type Question, wordingOf } from "./question.ts";
import { isWish, WISH } from "./wishes.ts";

const MOST_OPEN_IN_A_TASK = 20;
/** The operator must be able to read all that they approve. */
const LONGEST_APPROVABLE = 200_000;

const NOT_FOR_REVIEWERS =
  "This would need the operator's approval, and a review does not wake the operator. Go on without it.";

/** Chromium calls these by itself in every browser test. Each would hold the test up, and wake the operator for nothing. */
const BROWSER_CHATTER =
  /^((update|safebrowsing|content-autofill|clientservices|[\w-]+-pa)\.googleapis|(accounts|mtalk|www|(android\.)?clients\d*)\.google|.*\.gvt[12])\.com$/;

/** A question, with all the slow work on it done. */
export interface Hearing {
  question: Question;
  fingerprint: string;
  judgement: Judgement;
  screening?: Screening;
  deadline: number;
  /** The approval that the call has been held for. */
  waitedOn?: string;
}

type Outcome = Verdict & Pick<Entry, "approvalId" | "opening">;

export function entryFor({ question, judgement, screening }: Hearing, outcome: Outcome): Entry {
  const { call, context, asker, taskId, from } = question;
  const { disposable, identity } = context;
  const { decision, rule, reason, approvalId, opening } = outcome;
  const effects = judgement.effects.map(({ kind, target, place, program, secret, port }) => ({
    kind,
    target,
    place,
    program,
    secret,
    port,
  }));
  return {
    decision,
    rule,
    reason,
    approvalId,
    opening,
    asker,
    taskId,
    tool: call.tool,
    attempt: from?.attempt,
    ask: from?.ask,
    summary: wordingOf(question),
    policyHash: judgement.policyHash,
    judged: { effects, decision: judgement.decision, tool: call.tool, disposable, identity },
    jev: screening?.answer,
  };
}

/** What Jev has against a call, if anything. */
export function tightened({ screening }: Hearing): Verdict | undefined {
  return screening && screening.route !== "proceed" ? verdictOf(screening) : undefined;
}

const blocked = (rule: string, reason: string): Outcome => ({ decision: "block", rule, reason });

function allowed({ question, judgement }: Hearing, verdict: Omit<Verdict, "decision">, used?: ApprovalRow): Outcome {
  const { opening } = planFor(question, judgement.effects, used !== undefined);
  return { decision: "allow", rule: verdict.rule, reason: verdict.reason, approvalId: used?.id, opening };
}

/** A rule's reason says why in its first sentence. The rest is advice to the agent, which the operator is spared. */
function partsOf({ reason }: Verdict): { why: string; advice: string } {
  const [why = "", ...advice] = reason.split(/(?<=\.) (?=[A-Z`])/);
  return { why, advice: advice.join(" ") };
}

/** The effects that policy wants a grant for, and that have none. */
function unmetNeeds(tx: Tx, { question, judgement }: Hearing): (Need & JudgedEffect)[] {
  const holder = { task: question.taskId ?? null, repo: question.context.identity?.repo ?? null };
  const wanted = judgement.effects.filter(({ decision }) => decision === "require_grant");
  return [...new Map(wanted.map((effect) => [effect.key, effect])).values()]
    .map((effect) => ({ ...effect, text: describeEffect(effect) }))
    .filter((need) => !isGranted(tx, need, holder, tx.now));
}

/** Gives a final outcome, or the open approval that the call must wait for. */
function weigh(gate: Gate, tx: Tx, hearing: Hearing): Outcome | ApprovalRow {
  const { fingerprint, judgement, waitedOn } = hearing;
  if (judgement.decision === "block") return blocked(judgement.rule, judgement.reason);
  const objection = tightened(hearing);
  const needs = unmetNeeds(tx, hearing);
  const doubt = needs[0] ?? objection;
  if (doubt && hearing.question.from?.reviews) return blocked(doubt.rule, NOT_FOR_REVIEWERS);
  const own = waitedOn === undefined ? undefined : approvalById(tx, waitedOn);
  const approval = own && own.state !== "used" ? own : approvalFor(tx, fingerprint);
  // Jev does not overrule the operator, whose answer on this very call is in or still to come.
  if (objection?.decision === "block" && !approval) return objection;
  if (approval?.state === "approved") {
    useApproval(tx, approval);
    const approvedKeys = new Set(needsOf(approval).map(({ key }) => key));
    // A link or the policy may have changed what the same words do.
    if (needs.every(({ key }) => approvedKeys.has(key))) {
      return allowed(hearing, { rule: "approved", reason: `Approved by ${approval.decided_by}.` }, approval);
    }
  } else if (approval?.state === "open") {
    if (needs.length > 0 || objection || approval.reviewed || approval.unscreened !== null) return approval;
    closeApproval(gate, tx, approval, "expired", "policy", "Policy now allows it.");
  } else if (approval && (approval.kind !== "host" || needs.length > 0)) {
    return { ...blocked(approval.state, refusalOf(approval)), approvalId: approval.id };
  } else if (own?.state === "used" && own.kind === "call") {
    return blocked("approval-used", "The approval was for one call, and an identical call has used it.");
  }

  if (hearing.question.from && needs.length > 0 && needs.every(isWish)) return WISH;
  if (hearing.question.from?.connection && needs.some(({ target }) => BROWSER_CHATTER.test(target))) {
    return blocked(
      "browser-chatter",
      "Browsers call this host unasked. If the work needs it, it must be in allow_hosts.",
    );
  }
  const [first] = needs;
  const cause = first ? { rule: first.rule, reason: `${first.text} needs a grant. ${partsOf(first).why}` } : objection;
  if (cause) return request(gate, tx, hearing, cause, needs);
  return allowed(
    hearing,
    judgement.decision === "allow" ? judgement : { rule: "granted", reason: "A grant covers it." },
  );
}

function request(
  gate: Gate,
  tx: Tx,
  hearing: Hearing,
  cause: Omit<Verdict, "decision">,
  needs: Need[],
): Outcome | ApprovalRow {
  const { question, fingerprint, judgement, screening } = hearing;
  const { call, context, asker, taskId, from } = question;
  const summary = wordingOf(question);
  if (summary.length > LONGEST_APPROVABLE) {
    return blocked(cause.rule, `${cause.reason} The call is too long for the operator to read. Make a shorter one.`);
  }
  if (taskId !== undefined && openApprovals(tx, taskId).length >= MOST_OPEN_IN_A_TASK) {
    return blocked(cause.rule, `${cause.reason} This task has too many requests waiting for the operator already.`);
  }
  const objection = needs.length > 0 ? tightened(hearing) : undefined;
  return openApproval(gate, tx, {
    ...{ asker, fingerprint, summary, tool: call.tool, rule: cause.rule },
    kind: from?.connection ? "host" : "call",
    task: taskId ?? null,
    repo: context.identity?.repo ?? null,
    needs: JSON.stringify(needs.map(({ key, text }) => ({ key, text }))),
    reason: objection ? `${cause.reason} ${objection.reason}` : cause.reason,
    caveat: planFor(question, judgement.effects, true).caveat ?? null,
    ...jevsPartIn(screening),
  });
}

type AskingAttempt = Pick<AttemptRow, "id" | "task" | "number" | "stop">;

/** Reads no more than a ruling needs, since an attempt's spec is long. Throws once the attempt has ended. */
function askingAttempt(tx: Tx, from: { attempt: string }): AskingAttempt {
  return liveAttempt(tx, from.attempt) ?? liveAttemptOf(tx, from);
}

/** An agent that keeps being denied needs a person, and should not spend money on further wordings meanwhile. */
function parkIfOftenDenied(gate: Gate, tx: Tx, attempt: AskingAttempt, { reason }: Verdict): boolean {
  const denied =
    "SELECT count(*) AS count FROM decisions WHERE attempt = ? AND +decision = 'block' AND tool != 'network' AND rule != 'wish'";
  const count = tx.get<{ count: number }>(denied, attempt.id)?.count ?? 0;
  if (count < settingsOf(gate).max_denials) return false;
  const task = taskByNo(tx, attempt.task);
  const detail = `${count} of its calls were denied. The last: ${reason} To go on: colibri reply ${task.id} TEXT`;
  park(gate.tasks, tx, task, { reason: "denied", detail });
  return true;
}

/** Decides a question as far as it can be now. `held` names the approval to wait for before ruling again. */
export function rule(gate: Gate, tx: Tx, hearing: Hearing, weighing = weigh): { ruling: Ruling; held?: string } {
  const { from } = hearing.question;
  const attempt = from && askingAttempt(tx, from);
  // An approval must not be spent on a call that is about to be cut off.
  if (attempt?.stop)
    return { ruling: { allow: false, rule: "stopping", reason: "The task is stopping.", stopping: true } };
  const earlier = from && decisionOn(tx, from.attempt, from.ask);
  if (earlier && earlier.decision !== "require_grant") {
    const { decision, rule, reason, opening } = earlier;
    return {
      ruling: { allow: decision === "allow", rule, reason, opening: opening ? JSON.parse(opening) : undefined },
    };
  }

  const record = (outcome: Outcome): void => {
    recordDecision(tx, entryFor(hearing, outcome));
    if (!attempt || from.connection) return;
    const { decision, rule, reason } = outcome;
    appendTranscript(gate.tasks, tx, attempt, { type: "verdict", callId: from.callId, decision, rule, reason }, tx.now);
  };
  const outcome = weighing(gate, tx, hearing);
  const { rule, reason } = outcome;
  if ("decision" in outcome) {
    record(outcome);
    const allow = outcome.decision === "allow";
    const stopping = !allow && attempt && !from.connection && parkIfOftenDenied(gate, tx, attempt, outcome);
    return { ruling: { allow, rule, reason, opening: outcome.opening, stopping: stopping || undefined } };
  }

  const approvalId = outcome.id;
  if (!earlier && hearing.waitedOn !== approvalId) record({ decision: "require_grant", rule, reason, approvalId });
  const held = tx.now < hearing.deadline;
  if (attempt) {
    const parkAt = outcome.park_at ?? tx.now + Math.round(settingsOf(gate).park_after);
    updateApproval(gate, tx, outcome, {
      held_by: held ? attempt.id : null,
      held_until: held ? Math.round(Math.min(hearing.deadline, Number.MAX_SAFE_INTEGER)) : null,
      park_at: outcome.kind === "call" && from.attended ? parkAt : null,
    });
  }
  const cause = hearing.judgement.effects.find((effect) => effect.rule === rule);
  const next = `The operator has been asked (approval ${approvalId}). Nobody has answered, and it may be hours. Do not look for another way to do it. Carry on with all that you can do without it. If the task is complete without it, finish as usual. If not, end your turn, and you will be told the answer.`;
  const told = attempt ? [reason, cause && partsOf(cause).advice, outcome.kind === "call" && next] : [reason];
  return {
    ruling: { allow: false, rule, reason: told.filter(Boolean).join(" "), approvalId },
    held: held ? approvalId : undefined,
  };
}

/**
 * Rules on a call that policy and Jev allow, unless an approval bears on it. That touches nothing but the record, so
 * the ledger may repeat it.
 */
export function pass(gate: Gate, tx: Tx, hearing: Hearing): Ruling | undefined {
  if (approvalFor(tx, hearing.fingerprint)) return undefined;
  return rule(gate, tx, hearing, () => allowed(hearing, hearing.judgement)).ruling;
}

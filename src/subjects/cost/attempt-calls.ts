import { agentNamed } from "../../ground/config/agent-named.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Outcome } from "../../ground/protocol/attempt-event.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams } from "../../ground/protocol/methods.ts";
import { totalOf } from "../../ground/protocol/tokens.ts";
import type { Fault, Usage } from "../../ground/protocol/usage.ts";
import { isPause } from "../dispatch/routing.ts";
import { type AttemptRow, attemptById, liveAttemptOf, specOf } from "../tasks/attempt-row.ts";
import { agentOf, type TaskRow, taskByNo } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import { hold, park, resume, stopInto } from "../tasks/steering.ts";
import { admit, admitSoon, type CallAnswer } from "./admission.ts";
import { advance, type CallRow, callById, type OpenCall, settle, withdraw } from "./calls.ts";
import { type Cap, describeCap } from "./caps.ts";
import type { Cost } from "./cost.ts";
import { notePlan } from "./extra-usage.ts";
import {
  covers,
  isBrief,
  LONGEST_DELAY_MS,
  type ProviderPause,
  type ProviderRoute,
  pauseOn,
  recordFault,
  recordSuccess,
  roomIn,
  whyPaused,
} from "./pauses.ts";
import { type Billed, billingOf, originOf, type Payer } from "./payer.ts";

/** After this many outages that no other task shared, the fault is taken to lie with the task's own request. */
const MOST_STRIKES = 4;
/** The task whose call failed comes back a little after the rest, so that another gets to be the probe. */
const LAST_IN_LINE_MS = 1000;

const STOPPING: Why = { reason: "stopping", detail: "This attempt is stopping." };
const STRUCK_OUT: Why = { reason: "model_error", detail: "The provider keeps failing on this task's calls alone." };

function billingOfAttempt(cost: Cost, reader: Reader, attempt: AttemptRow, model?: string, extra?: boolean): Billed {
  const { agent } = specOf(attempt);
  const origin = originOf(reader, taskByNo(reader, attempt.task));
  const billed = billingOf(cost, { ...agent, model: model ?? agent.model }, origin, extra);
  if (!billed) throw new ColibriError("FORBIDDEN", "This attempt's agent has no provider.");
  return billed;
}

/** Frees the task's slot until the pause ends, or at once for its agent's fallback. */
function sitOut(cost: Cost, tx: Tx, task: TaskRow, pause: ProviderPause): void {
  const { tasks } = cost;
  const dueAt = pause.until + (cost.strikes.has(task.no) ? LAST_IN_LINE_MS : 0);
  const hasFallback = agentNamed(tasks.config.current, agentOf(task) ?? "")?.fallback !== undefined;
  if (hasFallback && !isBrief(pause)) stopInto(tasks, tx, task, { status: "queued" });
  else park(tasks, tx, task, { ...whyPaused(pause), dueAt });
}

const whyCrowded = (cap: Cap): Why => ({
  reason: "room",
  detail: `The calls in flight could use up the ${describeCap(cap)}, so its next call waits for them. It goes on by itself, and sooner under a higher cap.`,
});

/** Has a task say what its next call waits for, or that it no longer does. A wait for anything else stays on show. */
function showWait(cost: Cost, tx: Tx, task: TaskRow, why: Why | undefined): void {
  const shown = task.status === "waiting" && (task.reason === "room" || isPause(task.reason)) ? task.reason : null;
  if (why && (task.status === "started" || (shown && shown !== why.reason))) hold(cost.tasks, tx, task, why);
  if (!why && shown) resume(cost.tasks, tx, task, shown);
}

function review(
  cost: Cost,
  tx: Tx,
  attempt: AttemptRow,
  route: ProviderRoute,
  byCaps: CallAnswer,
  open: OpenCall[],
): CallAnswer {
  const { tasks } = cost;
  if (attempt.stop !== null || attempt.ended_at !== null) return STOPPING;
  const task = taskByNo(tx, attempt.task);
  if ((cost.strikes.get(task.no) ?? 0) > MOST_STRIKES) return STRUCK_OUT;
  // Stopping it now would cut off its other calls, whose cost could then only be guessed.
  const busy = open.some((call) => call.attempt === attempt.id);
  if (byCaps !== "go" && "reason" in byCaps) {
    if (!busy) park(tasks, tx, task, byCaps);
    return busy ? {} : byCaps;
  }
  const pause = pauseOn(tx, route, tx.now);
  if (pause && roomIn(pause, tx.now) === 0 && !isBrief(pause) && !busy) {
    sitOut(cost, tx, task, pause);
    return whyPaused(pause);
  }
  if (pause && open.filter(({ payer }) => covers(pause, payer)).length >= roomIn(pause, tx.now)) {
    if (!busy) showWait(cost, tx, task, whyPaused(pause));
    return {};
  }
  const cap = byCaps !== "go" && !busy && byCaps.waitUnder;
  showWait(cost, tx, task, cap ? whyCrowded(cap) : undefined);
  return byCaps;
}

/** Serves `meter.admit`. A refusal for a cap or a pause has already told the attempt to stop. */
export function admitAttemptCall(
  cost: Cost,
  call: ParsedParams<"meter.admit">,
  caller: Caller,
): Promise<Why | undefined> {
  const { config, ledger } = cost.tasks;
  const attempt = liveAttemptOf(ledger, caller);
  let billed = billingOfAttempt(cost, ledger, attempt, call.model);
  let billedUnder = config.current;
  const mayChange = specOf(attempt).agent.provider?.subscription;
  return admit(
    cost,
    {
      request(tx) {
        if (mayChange || billedUnder !== config.current) billed = billingOfAttempt(cost, tx, attempt, call.model);
        billedUnder = config.current;
        return { ...billed, ...call, id: call.callId, attempt: attempt.id };
      },
      review: (tx, byCaps, open) => review(cost, tx, attemptById(tx, attempt.id), billed.payer, byCaps, open),
    },
    caller.signal,
  );
}

function meetFault(cost: Cost, tx: Tx, attempt: AttemptRow, route: ProviderRoute, fault: Fault, call: CallRow): void {
  const isRunning = attempt.stop === null && attempt.ended_at === null;
  // Another machine has a key of its own, so what it is refused says nothing of the other agents' calls.
  if (attempt.place !== null && fault.lasting && !fault.ofModel) {
    const why = {
      reason: fault.reason,
      detail: `The provider refuses the machine that ran it. ${fault.detail}`,
      dueAt: tx.now + LONGEST_DELAY_MS,
    };
    if (isRunning) park(cost.tasks, tx, taskByNo(tx, attempt.task), why);
    return;
  }
  const wasWorking = pauseOn(tx, route, tx.now)?.successes !== 0;
  const isStrike = !!fault.unexplained && wasWorking;
  const strikes = (cost.strikes.get(attempt.task) ?? 0) + Number(isStrike);
  cost.strikes.set(attempt.task, strikes);
  if (strikes > MOST_STRIKES) return;
  const pause = recordFault(tx, route, fault, call.at);
  if (fault.midReply && isRunning) sitOut(cost, tx, taskByNo(tx, attempt.task), pause);
}

/** Only a runner can tell that another machine lacks its key. Its task waits, as when that key is refused. */
export function awaitKey(cost: Cost, tx: Tx, attempt: AttemptRow, outcome: Outcome): void {
  const runsAgent = attempt.role === "work" || attempt.role === "review";
  if (outcome.kind !== "failed" || outcome.reason !== "no_key" || !runsAgent || attempt.stop !== null) return;
  const { reason, detail } = outcome;
  park(cost.tasks, tx, taskByNo(tx, attempt.task), { reason, detail, dueAt: tx.now + LONGEST_DELAY_MS });
}

const wasForMoney = (call: CallRow): boolean => (JSON.parse(call.payer) as Payer).billing !== "subscription";

const billingOfCall = (
  cost: Cost,
  reader: Reader,
  attempt: AttemptRow,
  call: CallRow,
  extra = wasForMoney(call),
): Billed => billingOfAttempt(cost, reader, attempt, (JSON.parse(call.payer) as Payer).model, extra);

/** Serves `meter.progress`. */
export function recordProgress(cost: Cost, tx: Tx, params: ParsedParams<"meter.progress">, caller: Caller): void {
  const attempt = liveAttemptOf(tx, caller);
  const call = callById(tx, params.callId);
  if (call?.attempt !== attempt.id || call.state !== "reserved") return;
  advance(cost, tx, call, billingOfCall(cost, tx, attempt, call).offer, params.tokens, params.inputIsFinal);
  if (params.inputIsFinal) tx.afterCommit(() => admitSoon(cost));
}

/** Books a `usage` event, also one from an attempt that has ended. */
export function bookUsage(cost: Cost, tx: Tx, attempt: AttemptRow, usage: Usage): void {
  const call = callById(tx, usage.callId);
  if (!call) {
    withdraw(tx, usage.callId, attempt.id);
    if (attempt.ended_at === null) resume(cost.tasks, tx, taskByNo(tx, attempt.task), "room");
  }
  if (call?.attempt !== attempt.id || call.state === "reported") return;
  const plan = specOf(attempt).agent.provider?.subscription ? usage.plan : undefined;
  const { payer, offer } = billingOfCall(cost, tx, attempt, call, plan?.extra);
  settle(cost, tx, call, usage, offer, plan && payer);
  if (call.state !== "reserved") return;
  if (plan) notePlan(tx, payer, plan, wasForMoney(call));
  if (usage.fault) {
    meetFault(cost, tx, attempt, payer, usage.fault, call);
  } else if (totalOf(usage.tokens) > 0) {
    cost.strikes.delete(attempt.task);
    if (recordSuccess(tx, payer, call.at)) tx.afterCommit(cost.tasks.dispatchSoon);
  }
}

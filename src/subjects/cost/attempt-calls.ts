import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams } from "../../ground/protocol/methods.ts";
import { totalOf } from "../../ground/protocol/tokens.ts";
import type { Fault, Usage } from "../../ground/protocol/usage.ts";
import { agentNamed, isPause } from "../dispatch/routing.ts";
import { type AttemptRow, attemptById, liveAttemptOf, specOf } from "../tasks/attempt-row.ts";
import { type TaskRow, taskByNo } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import { hold, park, resume, stopInto } from "../tasks/steering.ts";
import { admit, type Verdict } from "./admission.ts";
import { type CallRow, callById, type OpenCall, settle, withdraw } from "./calls.ts";
import type { Cost } from "./cost.ts";
import { isBrief, type Pause, pauseOf, recordFault, recordSuccess, roomIn, whyPaused } from "./pauses.ts";
import { type Billed, billingOf, originOf } from "./payer.ts";

/** After this many outages that no other task shared, the fault is taken to lie with the task's own request. */
const MOST_STRIKES = 4;
/** The task whose call failed comes back a little after the rest, so that another gets to be the probe. */
const LAST_IN_LINE_MS = 1000;

const STOPPING: Why = { reason: "stopping", detail: "This attempt is stopping." };
const STRUCK_OUT: Why = { reason: "model_error", detail: "The provider keeps failing on this task's calls alone." };

function billingOfAttempt(cost: Cost, reader: Reader, attempt: AttemptRow): Billed {
  const billed = billingOf(cost, specOf(attempt).agent, originOf(reader, taskByNo(reader, attempt.task)));
  if (!billed) throw new ColibriError("FORBIDDEN", "This attempt's agent has no provider.");
  return billed;
}

/** Frees the task's slot until the pause ends, or at once for its agent's fallback. */
function sitOut(cost: Cost, tx: Tx, task: TaskRow, pause: Pause): void {
  const { tasks } = cost;
  const dueAt = pause.until + (cost.strikes.has(task.no) ? LAST_IN_LINE_MS : 0);
  const hasFallback = agentNamed(tasks.config.current, task.agent ?? "")?.fallback !== undefined;
  if (hasFallback && !isBrief(pause)) stopInto(tasks, tx, task, { status: "queued" });
  else park(tasks, tx, task, { ...whyPaused(pause), dueAt });
}

function review(cost: Cost, tx: Tx, attempt: AttemptRow, provider: string, byCaps: Verdict, open: OpenCall[]): Verdict {
  const { tasks } = cost;
  if (attempt.stop !== null || attempt.ended_at !== null) return STOPPING;
  const task = taskByNo(tx, attempt.task);
  if ((cost.strikes.get(task.no) ?? 0) > MOST_STRIKES) return STRUCK_OUT;
  // Stopping it now would cut off its other calls, whose cost could then only be guessed.
  const busy = open.some((call) => call.attempt === attempt.id);
  if (typeof byCaps === "object") {
    if (!busy) park(tasks, tx, task, byCaps);
    return busy ? "wait" : byCaps;
  }
  const pause = pauseOf(tx, provider, tx.now);
  if (pause && roomIn(pause, tx.now) === 0 && !isBrief(pause) && !busy) {
    sitOut(cost, tx, task, pause);
    return whyPaused(pause);
  }
  if (pause && open.filter(({ payer }) => payer.provider === provider).length >= roomIn(pause, tx.now)) {
    if (task.status === "started" && pause.successes === 0) hold(tasks, tx, task, whyPaused(pause));
    return "wait";
  }
  if (task.reason !== null && isPause(task.reason)) resume(tasks, tx, task, task.reason);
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
  let billed = billingOfAttempt(cost, ledger, attempt);
  let billedUnder = config.current;
  return admit(
    cost,
    {
      request(tx) {
        if (billedUnder !== config.current) billed = billingOfAttempt(cost, tx, attempt);
        billedUnder = config.current;
        return { ...billed, ...call, id: call.callId, attempt: attempt.id };
      },
      review: (tx, byCaps, open) =>
        review(cost, tx, attemptById(tx, attempt.id), billed.payer.provider ?? "", byCaps, open),
    },
    caller.signal,
  );
}

function meetFault(cost: Cost, tx: Tx, attempt: AttemptRow, provider: string, fault: Fault, call: CallRow): void {
  const wasWorking = pauseOf(tx, provider, tx.now)?.successes !== 0;
  const isStrike = fault.midReply || (fault.reason === "outage" && wasWorking);
  const strikes = (cost.strikes.get(attempt.task) ?? 0) + Number(isStrike);
  cost.strikes.set(attempt.task, strikes);
  if (strikes > MOST_STRIKES) return;
  const pause = recordFault(tx, provider, fault, call.at);
  if (fault.midReply && attempt.stop === null) sitOut(cost, tx, taskByNo(tx, attempt.task), pause);
}

/** Books a `usage` event, also one from an attempt that has ended. */
export function bookUsage(cost: Cost, tx: Tx, attempt: AttemptRow, usage: Usage): void {
  const call = callById(tx, usage.callId);
  if (!call) withdraw(tx, usage.callId, attempt.id);
  if (call?.attempt !== attempt.id) return;
  const { payer, pricer } = billingOfAttempt(cost, tx, attempt);
  settle(cost, tx, call, usage, pricer);
  if (call.state !== "reserved" || payer.provider === undefined) return;
  if (usage.fault) {
    meetFault(cost, tx, attempt, payer.provider, usage.fault, call);
  } else if (totalOf(usage.tokens) > 0) {
    cost.strikes.delete(attempt.task);
    if (recordSuccess(tx, payer.provider, call.at)) tx.afterCommit(cost.tasks.dispatchSoon);
  }
}

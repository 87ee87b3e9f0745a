import type { Tx } from "../../ground/ledger/ledger.ts";
import { canRunHere, capableAgents } from "../dispatch/routing.ts";
import { liveAttempts } from "../tasks/attempt-row.ts";
import { agentOf, type Lane, laneOf, nextLane, type TaskRow, taskByNo } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import { park, resume, stopInto, waitingFor } from "../tasks/steering.ts";
import { type Cap, capsOn, objectionOf } from "./caps.ts";
import type { Cost } from "./cost.ts";
import { covers, type ProviderPause, pauseOn, roomIn, whyPaused } from "./pauses.ts";
import { billingOf, choiceOf, lackOfKey, originOf, routeOf } from "./payer.ts";

/** An attempt that has not called the provider in this long no longer stands in for a probe. */
export const PROBE_PATIENCE_MS = 60_000;

function hasRoomToStart(cost: Cost, pause: ProviderPause): boolean {
  const { clock, ledger } = cost.tasks;
  const since = Math.max(pause.until, clock.now() - PROBE_PATIENCE_MS);
  const started = liveAttempts(ledger).filter(({ started_at }) => started_at >= since);
  const onProvider = started.filter(({ agent }) => covers(pause, routeOf(choiceOf(cost, agent))));
  return onProvider.length < roomIn(pause, clock.now());
}

/** Why an agent should start nothing in this lane: its first call would be refused. */
export function holdOn(cost: Cost, lane: Lane, agent: string): Why | undefined {
  const { clock, ledger } = cost.tasks;
  const choice = choiceOf(cost, agent, lane);
  const billed = lane.by === "agent" && billingOf(cost, choice, { repo: lane.repo, family: [] });
  if (!billed) return undefined;
  const keyless = lackOfKey(choice);
  if (keyless && canRunHere(cost.tasks, lane, agent)) return keyless;
  const pause = pauseOn(ledger, billed.payer, clock.now());
  return objectionOf(cost, billed.payer) ?? (pause && !hasRoomToStart(cost, pause) ? whyPaused(pause) : undefined);
}

/** Why the caps that `counts` picks leave a task no call, with the agent that it had or else with any that it could. */
function objectionTo(cost: Cost, tx: Tx, task: TaskRow, counts: (cap: Cap) => boolean): Why | undefined {
  const lane = nextLane(laneOf(task));
  if (lane.by !== "agent") return undefined;
  const origin = originOf(tx, task);
  let why: Why | undefined;
  const current = agentOf(task);
  for (const agent of current === null ? capableAgents(cost.tasks, lane) : [current]) {
    const billed = billingOf(cost, choiceOf(cost, agent, lane), origin);
    why = billed && objectionOf(cost, billed.payer, capsOn(cost, billed.payer).filter(counts));
    if (!why) break;
  }
  return why;
}

/** Keeps a task out of the queue while its own budget, or an ancestor's, leaves it nothing. */
export const blockOn = (cost: Cost, tx: Tx, task: TaskRow): Why | undefined =>
  objectionTo(cost, tx, task, ({ account }) => account.kind === "family");

export function resumeWithinBudget(cost: Cost, tx: Tx): void {
  for (const { no } of waitingFor(tx, "budget")) {
    const task = taskByNo(tx, no);
    const why = objectionTo(cost, tx, task, () => true);
    if (!why) resume(cost.tasks, tx, task, "budget");
    // The cap that it named may have been raised too little, or another may hold it now.
    else if (why.detail !== task.detail) park(cost.tasks, tx, task, why);
  }
}

/** Lets a probe go to a paused provider now. Its tasks start afresh, since a live attempt keeps its address and key. */
export function endPause(cost: Cost, tx: Tx, pause: ProviderPause): void {
  tx.run(
    "UPDATE provider_pauses SET since = min(since, ?1), until = min(until, ?1), failures = 0 WHERE provider = ?2 AND model = ?3",
    tx.now,
    pause.provider,
    pause.model,
  );
  requeuePaused(cost, tx, pause.provider);
}

/** Puts the tasks that wait for a provider, or for any, back in line, where a pause that still covers them holds them. */
export function requeuePaused(cost: Cost, tx: Tx, provider?: string): void {
  for (const task of [...waitingFor(tx, "quota"), ...waitingFor(tx, "outage")]) {
    if (provider && choiceOf(cost, agentOf(task) ?? "", nextLane(laneOf(task))).provider?.name !== provider) continue;
    stopInto(cost.tasks, tx, taskByNo(tx, task.no), { status: "queued" });
  }
}

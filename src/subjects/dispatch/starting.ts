import type { Tx } from "../../ground/ledger/ledger.ts";
import { currentLoad, slotsUsed } from "../tasks/attempt-row.ts";
import { beginAttempt } from "../tasks/beginning.ts";
import { byTurn, firstInLane, laneHeads } from "../tasks/line.ts";
import { laneOf, type TaskRow } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { route } from "./routing.ts";
import { buildSpec } from "./spec.ts";

/** Records an attempt for every queued task that can start, best first, and gives their ids. Nothing is launched here. */
export function startAttempts(tasks: Tasks, tx: Tx): string[] {
  const started: string[] = [];
  const load = currentLoad(tx);
  const hasRoom = (): boolean => slotsUsed(load) < tasks.config.current.max_running;
  const heads = hasRoom() ? [...laneHeads(tx, "agent"), ...laneHeads(tx, "command")].sort(byTurn) : [];
  // The load only grows during a pass, so a lane that is passed over is not weighed again.
  for (let task = heads.shift(); task && hasRoom(); task = heads.shift()) {
    const agent = agentFor(tasks, task, load);
    if (agent === undefined) continue;
    started.push(recordAttempt(tasks, tx, task, agent));
    load.set(agent, (load.get(agent) ?? 0) + 1);
    heads.push(...firstInLane(tx, task.lane, 1));
    heads.sort(byTurn);
  }
  return started;
}

function agentFor(tasks: Tasks, task: TaskRow, load: Map<string, number>): string | undefined {
  const lane = laneOf(task);
  // A task goes back to the agent that holds its conversation, if that one can take it.
  const again = task.agent !== null && lane.by === "agent" && route(tasks, { ...lane, agent: task.agent }, load);
  const routed = again && "agent" in again ? again : route(tasks, lane, load);
  return "agent" in routed ? routed.agent : undefined;
}

function recordAttempt(tasks: Tasks, tx: Tx, task: TaskRow, agent: string): string {
  const spec = buildSpec(tasks, tx, task, agent);
  tasks.lifecycle.launching(tx, task, spec);
  return beginAttempt(tasks, tx, task, spec);
}

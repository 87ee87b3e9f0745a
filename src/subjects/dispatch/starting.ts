import type { Tx } from "../../ground/ledger/ledger.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import { currentLoad, slotsUsed } from "../tasks/attempt-row.ts";
import { beginAttempt } from "../tasks/beginning.ts";
import { byTurn, firstInLane, laneHeads } from "../tasks/line.ts";
import { laneOf, type TaskRow, taskByNo } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { markRunning, queuedChecks } from "../work/checks/queue.ts";
import { lacksSlot, route } from "./routing.ts";
import { buildSpec, checkSpec } from "./spec.ts";

/** Records an attempt for every queued task that can start, best first, and gives their ids. Nothing is launched here. */
export function startAttempts(tasks: Tasks, tx: Tx): string[] {
  const started: string[] = [];
  const load = currentLoad(tx);
  const hasRoom = (): boolean => slotsUsed(load) < tasks.config.current.max_running;
  // Checks go first, since they finish what has been paid for.
  for (const check of hasRoom() ? queuedChecks(tx) : []) {
    const task = taskByNo(tx, check.task);
    const agent = task.agent ?? "";
    if (lacksSlot(tasks.config.current, agent, load) ?? tasks.lifecycle.holdsCheck(laneOf(task), agent, check.purpose))
      continue;
    const id = recordAttempt(tasks, tx, task, checkSpec(tasks, tx, task, check));
    markRunning(tx, check, id);
    started.push(id);
    load.set(agent, (load.get(agent) ?? 0) + 1);
  }
  const heads = hasRoom() ? [...laneHeads(tx, "agent"), ...laneHeads(tx, "command")].sort(byTurn) : [];
  // The load only grows during a pass, so a lane that is passed over is not weighed again.
  for (let task = heads.shift(); task && hasRoom(); task = heads.shift()) {
    const agent = agentFor(tasks, task, load);
    if (agent === undefined) continue;
    started.push(recordAttempt(tasks, tx, task, buildSpec(tasks, tx, task, agent)));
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

function recordAttempt(tasks: Tasks, tx: Tx, task: TaskRow, spec: AttemptSpec): string {
  tasks.lifecycle.launching(tx, task, spec);
  return beginAttempt(tasks, tx, task, spec);
}

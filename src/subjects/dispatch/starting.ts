import type { Tx } from "../../ground/ledger/ledger.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import { currentLoad, slotsUsed } from "../tasks/attempt-row.ts";
import { beginAttempt } from "../tasks/beginning.ts";
import { byTurn, firstInLane, laneHeads } from "../tasks/line.ts";
import { isBeingReviewed, laneOf, nextLane, type TaskRow, taskByNo } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { type CheckRow, markRunning, queuedChecks } from "../work/checks/queue.ts";
import { IdleSlots } from "./idle-slots.ts";
import { lacksSlot, route } from "./routing.ts";
import { buildSpec, checkSpec, reviewSpec } from "./spec.ts";

/** Records an attempt for every queued task that can start, best first, and gives their ids. Nothing is launched here. */
export function startAttempts(tasks: Tasks, tx: Tx): string[] {
  const started: string[] = [];
  const config = tasks.config.current;
  const load = currentLoad(tx);
  const idle = new IdleSlots(tasks, tx);
  idle.count(load, -1);
  const hasRoom = (): boolean => slotsUsed(load) < config.max_running;
  /** Whether a limit on an agent or a node has kept anything waiting. */
  let crowded = false;
  const startCheck = (check: CheckRow): boolean => {
    const task = taskByNo(tx, check.task);
    const agent = task.agent ?? "";
    const held = lacksSlot(config, agent, load) ?? tasks.lifecycle.holdsCheck(laneOf(task), agent, check.purpose);
    crowded ||= held?.reason === "capacity";
    if (held) return false;
    const id = recordAttempt(tasks, tx, task, checkSpec(tasks, tx, task, check));
    markRunning(tx, check, id);
    started.push(id);
    load.set(agent, (load.get(agent) ?? 0) + 1);
    return true;
  };
  const { marks = [], others = [] } = Object.groupBy(hasRoom() ? queuedChecks(tx) : [], ({ purpose }) =>
    purpose === "marks" ? "marks" : "others",
  );
  // Checks go first, since they finish what has been paid for.
  for (const check of others) startCheck(check);
  const heads = hasRoom() ? [...laneHeads(tx, "agent"), ...laneHeads(tx, "command")].sort(byTurn) : [];
  // The load only grows during a pass, so a lane that is passed over is not weighed again.
  for (let task = heads.shift(); task && hasRoom(); task = heads.shift()) {
    const routed = routeOf(tasks, task, load);
    crowded ||= "reason" in routed && routed.reason === "capacity";
    if (!("agent" in routed)) continue;
    const { agent } = routed;
    const spec = (isBeingReviewed(task) ? reviewSpec : buildSpec)(tasks, tx, task, agent);
    started.push(recordAttempt(tasks, tx, task, spec));
    load.set(agent, (load.get(agent) ?? 0) + 1);
    heads.push(...firstInLane(tx, task.lane, 1));
    heads.sort(byTurn);
  }
  if (crowded || !hasRoom()) {
    idle.giveBack();
    return started;
  }
  idle.count(load, 1);
  let { spare } = idle;
  for (const check of marks) if (spare > 0 && startCheck(check)) spare--;
  return started;
}

function routeOf(tasks: Tasks, task: TaskRow, load: Map<string, number>): ReturnType<typeof route> {
  const lane = laneOf(task);
  if (lane.review) return route(tasks, nextLane(lane), load);
  // A task goes back to the agent that holds its conversation, if that one can take it.
  const again = task.agent !== null && lane.by === "agent" && route(tasks, { ...lane, agent: task.agent }, load);
  return again && "agent" in again ? again : route(tasks, lane, load);
}

function recordAttempt(tasks: Tasks, tx: Tx, task: TaskRow, spec: AttemptSpec): string {
  tasks.lifecycle.launching(tx, task, spec);
  return beginAttempt(tasks, tx, task, spec);
}

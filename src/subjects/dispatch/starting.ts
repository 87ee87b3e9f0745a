import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { currentLoad, totalOf } from "../tasks/attempt-row.ts";
import { byTurn, firstInLane, laneHeads } from "../tasks/line.ts";
import { move, updateWork } from "../tasks/move.ts";
import { laneOf, type TaskRow } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { route } from "./routing.ts";
import { buildSpec } from "./spec.ts";

/** Keeps a runner from before a restored backup from passing for a new attempt with the same number. */
const NONCE_LENGTH = 6;

/** Records an attempt for every queued task that can start, best first, and gives their ids. Nothing is launched here. */
export function startAttempts(tasks: Tasks, tx: Tx): string[] {
  const started: string[] = [];
  const load = currentLoad(tx);
  const hasRoom = (): boolean => totalOf(load) < tasks.config.current.max_running;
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
  for (const hook of tasks.hooks.launching) hook(tx, task, spec);
  const id = `${task.id}.${spec.number}-${randomId(NONCE_LENGTH)}`;
  tx.run(
    "INSERT INTO attempts (id, task, number, agent, spec, place, started_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
    id,
    task.no,
    spec.number,
    agent,
    JSON.stringify(spec),
    spec.place?.id ?? null,
    tx.now,
  );
  Object.assign(task, { agent, live_attempt: id, attempts: spec.number, conversation: spec.conversation ?? null });
  tx.run(
    "UPDATE tasks SET agent = ?, live_attempt = ?, conversation = ? WHERE no = ?",
    agent,
    id,
    task.conversation,
    task.no,
  );
  // An earlier check says nothing about the work that this attempt will leave.
  updateWork(tx, task, { check: undefined, exitCode: undefined });
  tx.emit("attempt.started", { taskId: task.id, attempt: spec.number, agent });
  move(tasks, tx, task, { status: "claimed" });
  return id;
}

import { awaitsOperator } from "../../ground/protocol/obstacles.ts";
import type { Task } from "../../ground/protocol/task.ts";

const LANES = ["Running", "Waiting", "Queued", "Ready to land", "Finished"] as const;
export type BoardColumn = (typeof LANES)[number];

function laneOf(task: Task): BoardColumn {
  if (task.status === "claimed" || task.status === "started") return "Running";
  if (task.status === "waiting") return "Waiting";
  if (task.status === "queued") return "Queued";
  if (task.status === "done" && task.notReady && awaitsOperator(task.notReady.reason)) return "Waiting";
  return task.ready ? "Ready to land" : "Finished";
}

/** Tasks by lane: the queue in the order of dispatch, and the others with the latest change first. */
export function boardOf(tasks: Task[]): [BoardColumn, Task[]][] {
  const lanes = Map.groupBy(tasks, laneOf);
  const inLine = (a: Task, b: Task): number => b.priority - a.priority || a.createdAt - b.createdAt;
  const latest = (a: Task, b: Task): number => b.updatedAt - a.updatedAt;
  return LANES.map((lane) => [lane, (lanes.get(lane) ?? []).sort(lane === "Queued" ? inLine : latest)]);
}

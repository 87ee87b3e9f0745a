import type { Cost } from "../cost/cost.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Floor } from "./floor/floor.ts";

/** The gate's shared state. Other subjects put their own actions through it. */
export interface Gate {
  tasks: Tasks;
  floor: Floor;
  cost: Cost;
}

export function createGate(tasks: Tasks, floor: Floor, cost: Cost): Gate {
  return { tasks, floor, cost };
}

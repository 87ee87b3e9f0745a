import type { Tasks } from "../tasks/tasks.ts";

/** The cost subject's shared state, which other subjects that call a model are given too. */
export interface Cost {
  tasks: Tasks;
}

export function createCost(tasks: Tasks): Cost {
  return { tasks };
}

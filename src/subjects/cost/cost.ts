import { ColibriError } from "../../ground/protocol/errors.ts";
import { CostMode } from "../../ground/protocol/methods/cost.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Waiter } from "./admission.ts";

/** The cost subject's shared state, which its functions take as their first argument. See `admitOwnCall`. */
export interface Cost {
  tasks: Tasks;
  /** Kept in memory only, so a restart goes back to `COLIBRI_COST_MODE`. */
  mode: CostMode;
  /** The mode whose task budget applies: the last that was chosen with the admin scope, which alone changes budgets. */
  budgetMode: CostMode;
  /** Calls that have been neither admitted nor refused, oldest first. */
  waiters: Set<Waiter>;
  passQueued: boolean;
  /** By task number, the outages that it alone has met since its last good call. */
  strikes: Map<number, number>;
}

export function createCost(tasks: Tasks): Cost {
  const wanted = process.env.COLIBRI_COST_MODE || "smart";
  const mode = CostMode.safeParse(wanted).data;
  if (!mode) throw new ColibriError("INVALID_CONFIG", `COLIBRI_COST_MODE is ${wanted}. Expected fast, smart or max.`);
  return { tasks, mode, budgetMode: mode, waiters: new Set(), passQueued: false, strikes: new Map() };
}

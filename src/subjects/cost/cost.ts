import type { Tx } from "../../ground/ledger/ledger.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { CostMode } from "../../ground/protocol/methods/cost.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Waiter } from "./admission.ts";

/** The cost subject's shared state, which its functions take as their first argument. See `admitOwnCall`. */
export interface Cost {
  tasks: Tasks;
  mode: CostMode;
  /** The mode whose task budget applies: the last that was chosen with the admin scope, which alone changes budgets. */
  budgetMode: CostMode;
  /** Calls that have been neither admitted nor refused, oldest first. */
  waiters: Set<Waiter>;
  passQueued: boolean;
  /** By task number, the outages that it alone has met since its last good call. */
  strikes: Map<number, number>;
  /** By address and model, the most times its list price that a call has cost. */
  markups: Map<string, number>;
}

function modeInEnvironment(): CostMode | null {
  const wanted = process.env.COLIBRI_COST_MODE;
  if (!wanted) return null;
  const mode = CostMode.safeParse(wanted).data;
  if (!mode) throw new ColibriError("INVALID_CONFIG", `COLIBRI_COST_MODE is ${wanted}. Expected fast, smart or max.`);
  return mode;
}

/** The mode is the last one chosen, and a new value of `COLIBRI_COST_MODE` counts as a choice. */
export function createCost(tasks: Tasks): Cost {
  const wanted = modeInEnvironment();
  const kept = tasks.ledger.get<Pick<Cost, "mode" | "budgetMode">>(
    "SELECT mode, budget_mode AS budgetMode FROM cost_mode WHERE ?1 IS NULL OR environment IS ?1",
    wanted,
  );
  const { mode, budgetMode } = kept ?? { mode: wanted ?? "smart", budgetMode: wanted ?? "smart" };
  return { tasks, mode, budgetMode, waiters: new Set(), passQueued: false, strikes: new Map(), markups: new Map() };
}

export function keepMode({ mode, budgetMode }: Cost, tx: Tx): void {
  tx.run(
    `INSERT INTO cost_mode VALUES (1, ?1, ?2, ?3)
     ON CONFLICT DO UPDATE SET mode = ?1, budget_mode = ?2, environment = coalesce(?3, environment)`,
    mode,
    budgetMode,
    modeInEnvironment(),
  );
}

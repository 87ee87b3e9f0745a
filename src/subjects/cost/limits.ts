import type { Tx } from "../../ground/ledger/ledger.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { BudgetStanding } from "../../ground/protocol/methods/cost.ts";
import { toNanos, toUsd } from "../../ground/protocol/money.ts";
import { capableAgents } from "../dispatch/routing.ts";
import { candidatesOf, isUndecided } from "../tasks/candidates.ts";
import { agentOf, laneOf, nextLane, type TaskRow } from "../tasks/row.ts";
import { bookedAgainst, type Cap, capsOn, formatAmount, raiseCap, sharedCaps, taskCaps } from "./caps.ts";
import type { Cost } from "./cost.ts";
import { billingOf, choiceOf, originOf } from "./payer.ts";

const MOST_USD = 1_000_000;

const inUnit = ({ unit }: Cap, amount: number): number => (unit === "usd" ? toUsd(amount) : amount);

export function standingOf(cost: Cost, cap: Cap): BudgetStanding {
  const { config, ledger } = cost.tasks;
  const { id, span, name, unit, limit, isDefault } = cap;
  const spent = bookedAgainst(ledger, cap);
  const state = spent >= limit ? "reached" : spent >= limit * config.current.budget.warn_at ? "warning" : "ok";
  return { id, span, name, unit, limit: inUnit(cap, limit), spent: inUnit(cap, spent), state, isDefault };
}

/** The spent caps that leave a task no call, its own first. Of the agents that could take it, the least held counts. */
export function capsHolding(cost: Cost, task: TaskRow): Cap[] {
  const { ledger } = cost.tasks;
  const held = isUndecided(task) && candidatesOf(ledger, task).find(({ reason }) => reason === "budget");
  if (held) return capsHolding(cost, held);
  const lane = nextLane(laneOf(task));
  if (lane.by !== "agent") return [];
  const current = agentOf(task);
  const byAgent = (current === null ? capableAgents(cost.tasks, lane) : [current]).map((agent) => {
    const billed = billingOf(cost, choiceOf(cost, agent, lane), originOf(ledger, task));
    return billed ? capsOn(cost, billed.payer).filter((cap) => bookedAgainst(ledger, cap) >= cap.limit) : [];
  });
  return byAgent.sort((a, b) => a.length - b.length)[0] ?? [];
}

function findCap(cost: Cost, id: string): Cap {
  const [span, , , task = ""] = id.split(":");
  const cap = (span === "task" ? taskCaps(cost, task) : sharedCaps(cost)).find((one) => one.id === id);
  if (!cap) throw new ColibriError("NOT_FOUND", `There is no cap ${id} any more. See: colibri status`);
  return cap;
}

/** It refuses an amount that would lower the cap, or leave it spent. */
export function raise(cost: Cost, tx: Tx, { id, to }: { id: string; to: number }, by: string): void {
  const cap = findCap(cost, id);
  if (cap.unit === "usd" && to > MOST_USD) {
    throw new ColibriError("INVALID_PARAMS", `A budget can be at most ${formatAmount(cap, toNanos(MOST_USD))}.`);
  }
  const amount = cap.unit === "usd" ? toNanos(to) : Math.round(to);
  const spent = bookedAgainst(tx, cap);
  if (amount <= Math.max(cap.limit, spent)) {
    const standing = `The ${cap.name} is ${formatAmount(cap, cap.limit)}, and ${formatAmount(cap, spent)} is spent.`;
    throw new ColibriError("INVALID_PARAMS", `${standing} Give an amount above both.`);
  }
  raiseCap(tx, cap, amount);
  tx.emit("budget.raised", { name: cap.name, unit: cap.unit, from: inUnit(cap, cap.limit), to, by });
}

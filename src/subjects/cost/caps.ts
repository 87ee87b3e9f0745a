import { existsSync, realpathSync } from "node:fs";
import { repoConfig } from "../../ground/config/repo-config.ts";
import type { PeriodCaps } from "../../ground/config/sections/cost.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { CostMode } from "../../ground/protocol/methods/cost.ts";
import { toNanos, toUsd } from "../../ground/protocol/money.ts";
import { formatTokens, totalOf } from "../../ground/protocol/tokens.ts";
import { formatCost } from "../../ground/protocol/wording.ts";
import { findTask, requestOf, type TaskRow } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import type { Cost } from "./cost.ts";
import { dayOf, firstOfMonth } from "./days.ts";
import type { Payer } from "./payer.ts";
import { type Account, type Spend, spentFrom, TOTAL } from "./totals.ts";

/** A limit in money, in tokens, or both. */
interface Limits {
  usd?: number;
  tokens?: number;
}

const DEFAULT_DAY: Limits = { usd: 20, tokens: 50_000_000 };
const DEFAULT_TASK: Record<CostMode, Limits> = {
  fast: { usd: 2, tokens: 5_000_000 },
  smart: { usd: 10, tokens: 25_000_000 },
  max: { usd: 40, tokens: 100_000_000 },
};

export interface Cap {
  /** As it reads after "the". */
  name: string;
  account: Account;
  /** The first day that counts. */
  from: string;
  unit: "usd" | "tokens";
  /** In nano-dollars or tokens. */
  limit: number;
  /** The operator did not set it. A default in tokens counts only those that no price covers. */
  isDefault: boolean;
  /** How to raise it. */
  fix: string;
}

type Outline = Pick<Cap, "name" | "account" | "from"> & { fix(unit: Cap["unit"]): string };

const isSet = ({ usd, tokens }: Limits): boolean => usd !== undefined || tokens !== undefined;

function capsOf(outline: Outline, limits: Limits, isDefault = false): Cap[] {
  return (["usd", "tokens"] as const).flatMap((unit) => {
    const amount = limits[unit];
    if (amount === undefined) return [];
    return { ...outline, unit, limit: unit === "usd" ? toNanos(amount) : amount, isDefault, fix: outline.fix(unit) };
  });
}

function periodCaps(cost: Cost, account: Account, section: string, owner: string, set: PeriodCaps = {}): Cap[] {
  const now = cost.tasks.clock.now();
  const outline = (period: string, from: string, next: string): Outline => ({
    name: `${period} budget${owner}`,
    account,
    from,
    fix: (unit) => `Raise ${period}_${unit} under [${section}] in ${cost.tasks.paths.config}, or wait for ${next}.`,
  });
  const daily = outline("daily", dayOf(now), "midnight");
  const caps = [
    ...capsOf(daily, { usd: set.daily_usd, tokens: set.daily_tokens }),
    ...capsOf(outline("monthly", firstOfMonth(now), "next month"), {
      usd: set.monthly_usd,
      tokens: set.monthly_tokens,
    }),
  ];
  return caps.length === 0 && account === TOTAL ? capsOf(daily, DEFAULT_DAY, true) : caps;
}

const overallCaps = (cost: Cost): Cap[] => periodCaps(cost, TOTAL, "budget", "", cost.tasks.config.current.budget);

function agentCaps(cost: Cost, name: string): Cap[] {
  const set = cost.tasks.config.current.budget.agents[name];
  return set ? periodCaps(cost, { kind: "agent", name }, `budget.agents.${name}`, ` of agent ${name}`, set) : [];
}

function repoCaps(cost: Cost, path = ""): Cap[] {
  const config = cost.tasks.config.current;
  const name = repoConfig(config, path)?.name;
  const set = name !== undefined && config.budget.repos[name];
  return set
    ? periodCaps(cost, { kind: "repo", name: path }, `budget.repos.${name}`, ` of repository ${name}`, set)
    : [];
}

/** A task's own budget, else the operator's for the mode, else the operator's for every mode. */
export function chosenLimits(cost: Cost, task: TaskRow): Limits | undefined {
  const { budget } = cost.tasks.config.current;
  const { budgetUsd, budgetTokens } = requestOf(task);
  const configured = [budget.modes[cost.budgetMode], budget].map((set) => ({
    usd: set?.task_usd,
    tokens: set?.task_tokens,
  }));
  return [{ usd: budgetUsd, tokens: budgetTokens }, ...configured].find(isSet);
}

function taskCaps(cost: Cost, id: string): Cap[] {
  const chosen = chosenLimits(cost, findTask(cost.tasks.ledger, id));
  const outline: Outline = {
    name: `budget of task ${id}`,
    account: { kind: "family", name: id },
    from: "",
    fix: (unit) => `To raise it: colibri set-budget ${id} --${unit} AMOUNT`,
  };
  return capsOf(outline, chosen ?? DEFAULT_TASK[cost.budgetMode], !chosen);
}

/** Every daily and monthly cap. */
export function sharedCaps(cost: Cost): Cap[] {
  const config = cost.tasks.config.current;
  return [
    ...overallCaps(cost),
    ...Object.keys(config.budget.agents).flatMap((name) => agentCaps(cost, name)),
    ...Object.keys(config.budget.repos).flatMap((name) => {
      const path = config.repos[name]?.path ?? "";
      return existsSync(path) ? repoCaps(cost, realpathSync(path)) : [];
    }),
  ];
}

/** The caps that a payer's calls count against. */
export function capsOn(cost: Cost, { agent, repo, family, billing }: Payer): Cap[] {
  const ofTasks = family.flatMap((id) => taskCaps(cost, id));
  return [...ofTasks, ...agentCaps(cost, agent), ...repoCaps(cost, repo), ...overallCaps(cost)].filter((cap) => {
    if (cap.isDefault) return (cap.unit === "usd") === (billing === "priced");
    return cap.unit === "tokens" || billing !== "subscription";
  });
}

/** How much of a cap some spend takes up. */
export function amountOf(cap: Cap, spend: Spend): number {
  if (cap.unit === "usd") return spend.nanos;
  return cap.isDefault ? spend.unpricedTokens + spend.subscriptionTokens : totalOf(spend);
}

export const bookedAgainst = (reader: Reader, cap: Cap): number =>
  amountOf(cap, spentFrom(reader, cap.account, cap.from));

/** A cap in words, as in `default daily budget ($20.00)`. */
export function describeCap({ name, unit, limit, isDefault }: Cap): string {
  const amount = unit === "usd" ? formatCost(toUsd(limit)) : `${formatTokens(limit)} tokens`;
  return `${isDefault ? "default " : ""}${name} (${amount})`;
}

export const spentText = (cap: Cap): string => `The ${describeCap(cap)} is spent. ${cap.fix}`;

/** Why no call may be made under these caps, however long it waits for others. */
export function objectionOf(cost: Cost, payer: Payer, caps: Cap[] = capsOn(cost, payer)): Why | undefined {
  const { ledger, paths } = cost.tasks;
  const blind = payer.billing === "unpriced" && caps.find(({ unit }) => unit === "usd");
  if (blind) {
    const section = `[prices.${/^[\w-]+$/.test(payer.model) ? payer.model : JSON.stringify(payer.model)}]`;
    const fix = `Add ${section} with input and output to ${paths.config}, or set the budget in tokens.`;
    const detail = `${payer.model} has no known price, so the ${describeCap(blind)} cannot be kept. ${fix}`;
    return { reason: "budget", detail };
  }
  const reached = caps.find((cap) => bookedAgainst(ledger, cap) >= cap.limit);
  return reached && { reason: "budget", detail: spentText(reached) };
}

import { existsSync, realpathSync } from "node:fs";
import { repoConfig } from "../../ground/config/repo-config.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { BudgetStanding, CostMode } from "../../ground/protocol/methods/cost.ts";
import { toNanos, toUsd } from "../../ground/protocol/money.ts";
import { formatTokens, totalOf } from "../../ground/protocol/tokens.ts";
import { formatCost } from "../../ground/protocol/wording.ts";
import { isCandidate } from "../tasks/candidates.ts";
import { findTask, requestOf, type TaskRow } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import { updateRequest } from "../tasks/updates.ts";
import type { Cost } from "./cost.ts";
import { dayOf, firstOfMonth } from "./days.ts";
import type { Payer } from "./payer.ts";
import { type Account, ALL_TIME, type Period, type Spend, spentIn, TOTAL } from "./totals.ts";

const UNITS = ["usd", "tokens"] as const;

type Limit = number | "none";

/** A limit in money and one in tokens. Each stands, or gives way to a default, on its own. */
interface Limits {
  usd?: Limit;
  tokens?: Limit;
}

type PeriodCaps = Partial<Record<`${"daily" | "monthly"}_${keyof Limits}`, Limit>>;

const DEFAULT_DAY: Limits = { usd: 20, tokens: 50_000_000 };
const DEFAULT_TASK: Record<CostMode, Limits> = {
  fast: { usd: 2, tokens: 5_000_000 },
  smart: { usd: 10, tokens: 25_000_000 },
  max: { usd: 40, tokens: 100_000_000 },
};

export interface Cap {
  id: string;
  span: BudgetStanding["span"];
  /** As it reads after "the". */
  name: string;
  account: Account;
  period: Period;
  unit: "usd" | "tokens";
  /** In nano-dollars or tokens. */
  limit: number;
  /** The config's limit, while the operator has raised it for this period. */
  configured?: number;
  /** The operator did not set it. A default in tokens counts only those that no price covers. */
  isDefault: boolean;
  /** How to raise it. */
  fix: string;
}

type Outline = Pick<Cap, "span" | "name" | "account" | "period"> & { fix(unit: Cap["unit"]): string };

function capsOf(outline: Outline, set: Limits, defaults: Limits = {}): Cap[] {
  return UNITS.flatMap((unit) => {
    const amount = set[unit] ?? defaults[unit] ?? "none";
    if (amount === "none") return [];
    const limit = unit === "usd" ? toNanos(amount) : amount;
    const id = [outline.span, unit, outline.account.kind, outline.account.name].join(":");
    return { ...outline, id, unit, limit, isDefault: set[unit] === undefined, fix: outline.fix(unit) };
  });
}

/** A raise lapses with its period, and when the config comes to give another limit. */
function raised(reader: Reader, cap: Cap): Cap {
  const standing = "SELECT amount FROM raised_caps WHERE cap = ? AND day = ? AND over = ?";
  const raise = reader.get<{ amount: number }>(standing, cap.id, cap.period[0], cap.limit);
  return raise ? { ...cap, limit: raise.amount, configured: cap.limit } : cap;
}

/** `amount` is in nano-dollars or tokens. */
export function raiseCap(tx: Tx, cap: Cap, amount: number): void {
  if (cap.span === "task") {
    setTaskBudget(tx, findTask(tx, cap.account.name), { [cap.unit]: cap.unit === "usd" ? toUsd(amount) : amount });
  } else {
    tx.run("REPLACE INTO raised_caps VALUES (?, ?, ?, ?)", cap.id, cap.period[0], cap.configured ?? cap.limit, amount);
  }
}

function periodCaps(cost: Cost, account: Account, section: string, owner: string, set: PeriodCaps): Cap[] {
  const now = cost.tasks.clock.now();
  const outline = (span: "daily" | "monthly", from: string, next: string): Outline => ({
    span,
    name: `${span} budget${owner}`,
    account,
    // Tomorrow's spend is today's from before a move to the west. Any later is from a clock that was wrong.
    period: [from, dayOf(now, 1)],
    fix: (unit) => `Raise ${span}_${unit} under [${section}] in ${cost.tasks.paths.config}, or wait for ${next}.`,
  });
  const daily = { usd: set.daily_usd, tokens: set.daily_tokens };
  const monthly = { usd: set.monthly_usd, tokens: set.monthly_tokens };
  return [
    ...capsOf(outline("daily", dayOf(now), "midnight"), daily, account === TOTAL ? DEFAULT_DAY : {}),
    ...capsOf(outline("monthly", firstOfMonth(now), "next month"), monthly),
  ].map((cap) => raised(cost.tasks.ledger, cap));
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

/** In each unit: the task's own budget, else the operator's for the mode, else the operator's for every mode. */
function chosenLimits(cost: Cost, task: TaskRow): Limits {
  const { budget } = cost.tasks.config.current;
  const { budgetUsd, budgetTokens } = requestOf(task);
  const lifted = cost.tasks.ledger.get<{ unit: string }>("SELECT unit FROM lifted_caps WHERE task = ?", task.no)?.unit;
  const limit = (unit: keyof Limits, own: number | undefined): Limit | undefined =>
    unit === lifted ? "none" : (own ?? budget.modes[cost.budgetMode]?.[`task_${unit}`] ?? budget[`task_${unit}`]);
  return { usd: limit("usd", budgetUsd), tokens: limit("tokens", budgetTokens) };
}

/** The limit that is left out stays as it is, or with `only` is lifted. */
export function setTaskBudget(tx: Tx, task: TaskRow, set: { usd?: number; tokens?: number }, only?: boolean): void {
  const kept = only ? undefined : requestOf(task);
  updateRequest(tx, task, { budgetUsd: set.usd ?? kept?.budgetUsd, budgetTokens: set.tokens ?? kept?.budgetTokens });
  for (const unit of UNITS) {
    if (set[unit] !== undefined) tx.run("DELETE FROM lifted_caps WHERE task = ? AND unit = ?", task.no, unit);
    else if (only) tx.run("REPLACE INTO lifted_caps VALUES (?, ?)", task.no, unit);
  }
}

export function taskCaps(cost: Cost, id: string): Cap[] {
  const task = findTask(cost.tasks.ledger, id);
  const { budgetUsd, budgetTokens } = requestOf(task);
  // Candidates spend from their task's budget, which a default of their own would undercut.
  if (isCandidate(task) && budgetUsd === undefined && budgetTokens === undefined) return [];
  const outline: Outline = {
    span: "task",
    name: `budget of task ${id}`,
    account: { kind: "family", name: id },
    period: ALL_TIME,
    fix: (unit) => `To raise it: colibri set-budget ${id} --${unit} AMOUNT`,
  };
  return capsOf(outline, chosenLimits(cost, task), DEFAULT_TASK[cost.budgetMode]);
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
  amountOf(cap, spentIn(reader, cap.account, cap.period));

export const formatAmount = ({ unit }: Cap, amount: number): string =>
  unit === "usd" ? formatCost(toUsd(amount)) : `${formatTokens(Math.round(amount))} tokens`;

/** A cap in words, as in `default daily budget ($20.00)`. */
export const describeCap = (cap: Cap): string =>
  `${cap.configured !== undefined ? "raised " : cap.isDefault ? "default " : ""}${cap.name} (${formatAmount(cap, cap.limit)})`;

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

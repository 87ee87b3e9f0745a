import type { Calls } from "../../ground/client/client.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { BudgetStanding } from "../../ground/protocol/methods/cost.ts";
import type { Task } from "../../ground/protocol/task.ts";
import type { Action, Answers, LateAction } from "./action.ts";
import { budgetAmounts, goingOn } from "./wording.ts";

const LASTS: Record<BudgetStanding["span"], string> = {
  task: "",
  daily: " A raise lasts until midnight.",
  monthly: " A raise lasts until the month ends.",
};

/** Commas are taken only between thousands, since `2,50` could mean either of two amounts. */
const AMOUNT = /^(\d{1,3}(?:,\d{3})+|\d*)(\.\d+)? ?([kmb])?$/i;
const POWERS: Record<string, number> = { k: 1e3, m: 1e6, b: 1e9 };

/** Reads `$2.50` or `1,000`, and for tokens also `500k` or `2M`. */
export function amountIn(text: string, unit: BudgetStanding["unit"]): number {
  const [, whole = "", fraction = "", power = ""] =
    AMOUNT.exec(unit === "usd" ? text.replace(/^\$ ?/, "") : text) ?? [];
  const amount = Number(whole.replaceAll(",", "") + fraction) * (POWERS[power.toLowerCase()] ?? 1);
  if (amount > 0 && !(power && unit === "usd")) return unit === "usd" ? amount : Math.round(amount);
  const expected = unit === "usd" ? "dollars, such as 2.50" : "tokens, such as 500000 or 2M";
  throw new ColibriError("INVALID_PARAMS", `The budget must be in ${expected}.`);
}

const nameOf = ({ span, name }: BudgetStanding): string => (span === "task" ? "task's budget" : name);

function formFor(title: string, budgets: BudgetStanding[]): Action["form"] {
  const spent = (budget: BudgetStanding): string =>
    `The ${nameOf(budget)}: ${budgetAmounts(budget).text} spent.${LASTS[budget.span]}`;
  return {
    title,
    verb: "Raise",
    note: budgets.map(spent).join("\n"),
    fields: budgets.map((budget) => ({
      name: budget.id,
      label: `${{ task: "Task", daily: "Daily", monthly: "Monthly" }[budget.span]} ${budget.unit === "usd" ? "$" : "tokens"}`,
      hint: `the new ${nameOf(budget)}`,
      required: true,
    })),
  };
}

async function raise(daemon: Calls, budgets: BudgetStanding[], answers: Answers): Promise<string> {
  const limits = budgets.map(({ id, unit }) => ({ id, to: amountIn(answers[id] ?? "", unit) }));
  await daemon.call("budget.raise", { limits });
  return `Raised the ${budgets.map(nameOf).join(" and the ")}.`;
}

/** Raises a daily or monthly cap. */
export const raiseCap = (budget: BudgetStanding): Action => ({
  key: "b",
  label: "Raise",
  on: budget.id,
  scope: "admin",
  form: formFor(`Raise the ${budget.name}`, [budget]),
  run: (daemon, answers) => raise(daemon, [budget], answers),
});

/** Raises every cap that holds a task, whether it is the task's own or one that all share. */
export const raiseBudget = ({ id, title }: Pick<Task, "id" | "title">): LateAction => ({
  key: "b",
  label: "Raise budget",
  on: id,
  scope: "admin",
  async load(daemon) {
    const { task, budgets } = await daemon.call("budget.holding", { id });
    if (budgets.length === 0) {
      const why = task.reason === "budget" ? task.detail : `It is ${task.status} now.`;
      throw new ColibriError("CONFLICT", `No spent budget holds “${title}”. ${why}`);
    }
    return {
      form: formFor(`Raise budget: ${title}`, budgets),
      async run(daemon, answers) {
        const raised = await raise(daemon, budgets, answers);
        return goingOn((await daemon.call("task.get", { id })).task, raised);
      },
    };
  },
});

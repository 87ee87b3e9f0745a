import type { Result } from "../../../ground/protocol/methods.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { formatTokens, totalOf } from "../../../ground/protocol/tokens.ts";
import { formatCost } from "../../../ground/protocol/wording.ts";
import { dim } from "../../cli/output.ts";
import { costQuery } from "../../dashboard/queries.ts";
import { budgetAmounts, budgetShare } from "../../dashboard/wording.ts";
import { paint, toned } from "../text.ts";
import type { Tab } from "./tab.ts";

const BAR_WIDTH = 20;

export const costTab: Tab<Result<"cost.report">> = {
  name: "Cost",
  columns: [
    { title: "COST", right: true },
    { title: "CALLS", right: true },
    { title: "TOKENS", right: true },
    { title: "COSTLIEST TASKS OF THE LAST 7 DAYS", share: 1 },
  ],
  empty: "No model has been called in the last 7 days.",
  query: () => costQuery({ by: "task", days: 7, limit: 200 }),
  heading: ({ status }) => [
    "",
    ...(status.value?.budgets ?? []).map((budget) => {
      const amounts = budgetAmounts(budget);
      const full = Math.round(budgetShare(budget) * BAR_WIDTH);
      const bar = toned(amounts.tone ?? "good", "█".repeat(full)) + dim("░".repeat(BAR_WIDTH - full));
      return `   ${bar}  ${paint(amounts)}  ${dim(plain(budget.name))}`;
    }),
    "",
  ],
  rows: (_shell, { rows }) =>
    rows.map((row) => ({
      id: row.name,
      opens: row.title === undefined ? undefined : row.name,
      cells: [formatCost(row.costUsd), String(row.calls), formatTokens(totalOf(row)), row.title ?? row.name].map(
        (text) => ({ text }),
      ),
    })),
};

import type { BudgetStanding } from "../../../../ground/protocol/methods/cost.ts";
import type { Status } from "../../../../ground/protocol/methods/system.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatDuration } from "../../../../ground/protocol/wording.ts";
import { budgetAmounts } from "../../../dashboard/wording.ts";
import { paint } from "../../../tui/text.ts";
import type { Field } from "../../layout.ts";
import { yellow } from "../../output.ts";

function budgetLine(budget: BudgetStanding): string {
  const { text, tone } = budgetAmounts(budget);
  const name = budget.name.replace(" budget", "").replace(" of ", " for ");
  return paint({ text: `${text}, ${name}${budget.isDefault ? " (default)" : ""}`, tone });
}

function pauseLine({ provider, model, reason, detail, until }: Status["pausedProviders"][number]): string {
  const next = until > Date.now() ? `for another ${formatDuration(until - Date.now())}` : "until a call succeeds";
  return yellow(plain(`${model ? `${model} at ` : ""}${provider} (${reason}), ${next}. ${detail}`));
}

export function costFields(status: Status): Field[] {
  return [
    ["Cost mode", status.costMode],
    ["Budget", status.budgets.map(budgetLine).join("\n")],
    ["Paused", status.pausedProviders.map(pauseLine).join("\n")],
    ["Warning", status.warnings.map((text) => yellow(plain(text))).join("\n")],
  ];
}

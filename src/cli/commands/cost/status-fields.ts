import type { BudgetStanding } from "../../../protocol/methods/cost.ts";
import type { Status } from "../../../protocol/methods/system.ts";
import { plain } from "../../../protocol/plain-text.ts";
import { formatTokens } from "../../../protocol/tokens.ts";
import { formatCost, formatDuration } from "../../../protocol/wording.ts";
import type { Field } from "../../layout.ts";
import { red, yellow } from "../../output.ts";

const COLOUR = { ok: String, warning: yellow, reached: red };

function budgetLine({ name, unit, limit, spent, state, isDefault }: BudgetStanding): string {
  const tokens = isDefault ? "unpriced or subscription tokens" : "tokens";
  const amounts =
    unit === "usd"
      ? `${formatCost(spent)} of ${formatCost(limit)}`
      : `${formatTokens(spent)} of ${formatTokens(limit)} ${tokens}`;
  return COLOUR[state](
    `${amounts}, ${plain(name.replace(" budget", "").replace(" of ", " for "))}${isDefault ? " (default)" : ""}`,
  );
}

function pauseLine({ provider, reason, detail, until }: Status["pausedProviders"][number]): string {
  const next = until > Date.now() ? `for another ${formatDuration(until - Date.now())}` : "until a call succeeds";
  return yellow(plain(`${provider} (${reason}), ${next}. ${detail}`));
}

export function costFields(status: Status): Field[] {
  return [
    ["Cost mode", status.costMode],
    ["Budget", status.budgets.map(budgetLine).join("\n")],
    ["Paused", status.pausedProviders.map(pauseLine).join("\n")],
  ];
}

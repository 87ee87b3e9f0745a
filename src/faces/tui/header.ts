import { plain } from "../../ground/protocol/plain-text.ts";
import { bold, dim, red, yellow } from "../cli/output.ts";
import { attentionOf } from "../dashboard/attention.ts";
import { looseHoldUps } from "../dashboard/hold-ups.ts";
import { budgetAmounts, tightestBudget, workSummary } from "../dashboard/wording.ts";
import type { AppShell } from "./screen.ts";
import type { Tab } from "./tabs/tab.ts";
import { fit, inverse, paint, spread } from "./text.ts";

/** The attention bar takes the place of the summary while anything needs the operator. */
function bar({ dashboard, status, panes, approvals }: AppShell, width: number): string {
  if (!status.value) return bold(" Colibri");
  if (!dashboard.client)
    return yellow(inverse(fit(" The daemon is away, so this may be out of date. Reconnecting…", width)));
  const budget = tightestBudget(status.value);
  const spend = budget ? budgetAmounts(budget) : { text: "" };
  const attention = attentionOf(panes.value, approvals.value, status.value);
  if (attention.count > 0) return red(inverse(spread(` ! ${attention.summary} (n)`, `  ${spend.text} `, width)));
  return spread(` ${bold("Colibri")}  ${workSummary(status.value)}`, `  ${paint(spend)} `, width);
}

export function headerLines(
  shell: AppShell,
  tabs: Pick<Tab, "name">[],
  current: Pick<Tab, "name">,
  width: number,
): string[] {
  const open = shell.approvals.value?.length;
  const names = tabs.map((tab, index) => {
    const name = `${index + 1} ${tab.name}${tab.name === "Approvals" && open ? ` (${open})` : ""}`;
    return tab === current ? bold(`[${name}]`) : dim(` ${name} `);
  });
  const all = names.join("");
  const held = current.name === "Agents" ? [] : looseHoldUps(shell.status.value).slice(0, 2);
  return [
    bar(shell, width),
    Bun.stringWidth(all) > width ? (names[tabs.indexOf(current)] ?? "") : all,
    ...held.map(({ text }) => yellow(` ${plain(text)}`)),
  ];
}

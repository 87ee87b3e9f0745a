import { type Command, Option } from "commander";
import { formatTime } from "../../../../ground/config/time.ts";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import type { Figures } from "../../../../ground/protocol/methods/cost.ts";
import type { Params, Result } from "../../../../ground/protocol/methods.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatTokens, totalOf } from "../../../../ground/protocol/tokens.ts";
import { counted, formatCost } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { bold, cyan, dim, print, show, warn } from "../../output.ts";
import { integer } from "../../parsers.ts";
import { toCsv } from "./csv.ts";

type Report = Result<"cost.report">;

const BAR_WIDTH = 20;
const TITLE_LENGTH = 32;

function bar(share: number): string {
  const eighths = Math.ceil(share * BAR_WIDTH * 8);
  return "█".repeat(eighths >> 3) + (eighths % 8 ? "▏▎▍▌▋▊▉".charAt((eighths % 8) - 1) : "");
}

function costCell({ costUsd, estimatedCalls, unpricedTokens, subscriptionTokens }: Figures): string {
  if (costUsd === 0 && subscriptionTokens > 0) return "subscription";
  if (costUsd === null) return formatCost(null);
  return `${estimatedCalls > 0 ? "~" : ""}${formatCost(costUsd)}${unpricedTokens > 0 ? "+" : ""}`;
}

const cellsOf = (figures: Figures): string[] => [
  costCell(figures),
  String(figures.calls),
  formatTokens(totalOf(figures) - figures.output),
  formatTokens(figures.output),
  `${Math.round(figures.cacheHitRate * 100)}%`,
];

function footnotes({ total, more }: Report): string[] {
  const { estimatedCalls, estimatedUsd, unpricedTokens, subscriptionTokens } = total;
  return [
    estimatedCalls > 0 && `~ ${counted(estimatedCalls, "call")} had to be estimated, at ${formatCost(estimatedUsd)}.`,
    unpricedTokens > 0 && `+ ${formatTokens(unpricedTokens)} tokens have no known price. Add their models to [prices].`,
    subscriptionTokens > 0 && `A subscription paid for ${formatTokens(subscriptionTokens)} tokens.`,
    more && "There are more rows, which the total includes. Raise --limit to see them.",
  ].filter((note) => note !== false);
}

function render(report: Report): string {
  const { by, from, to, moments, rows, total } = report;
  const period = moments ? `since ${formatTime(moments.since)}` : from === to ? `on ${to}` : `from ${from} to ${to}`;
  if (rows.length === 0) return `No model has been called ${period}.`;
  // With no money to compare, the chart shows tokens.
  const sizeOf = (figures: Figures): number => (total.costUsd ? (figures.costUsd ?? 0) : totalOf(figures));
  const largest = Math.max(...rows.map(sizeOf));
  const lines = rows.map((row) => [
    plain(`${row.name || "(none)"} ${clipEnd(row.title ?? "", TITLE_LENGTH)}`.trimEnd()),
    ...cellsOf(row),
    cyan(bar(sizeOf(row) / largest || 0)),
  ]);
  const header = [by.toUpperCase(), "COST", "CALLS", "INPUT", "OUTPUT", "CACHED", ""];
  const sum = [`All ${period}`, ...cellsOf(total), ""].map(bold);
  return [table(header, [...lines, sum]), ...footnotes(report).map(dim)].join("\n");
}

function csvOf({ by, rows, total }: Report): string {
  const columns = [...(by === "task" ? ["title"] : []), ...Object.keys(total)] as (keyof Report["rows"][number])[];
  return toCsv([[by, ...columns], ...rows.map((row) => [row.name, ...columns.map((column) => row[column])])]);
}

export function cost(command: Command): void {
  command
    .addOption(
      new Option("--by <what>", "what each row is").choices(["day", "task", "agent", "model", "repo"]).default("day"),
    )
    .option("--days <count>", "how far back to go; today counts as one (default: 30)", integer)
    .option("--to <date>", "the last of those days, such as 2027-01-31 (default: today)")
    .addOption(
      new Option("--since <time>", 'in place of days: up to 48 hours, from 8h ago or "yesterday 18:00"').conflicts([
        "days",
        "to",
      ]),
    )
    .option("--limit <count>", "the most rows, costliest first (default: 50, or 10000 with --csv)", integer)
    .option("--csv", "print comma-separated values")
    .addHelpText(
      "after",
      examples("cost", 'cost --by task --since "yesterday 18:00"', "cost --by model --csv > cost.csv"),
    )
    .action(async ({ csv, ...params }: Params<"cost.report"> & { csv?: boolean }) => {
      const report = await call(command, "cost.report", { limit: csv ? 10_000 : undefined, ...params });
      if (!csv) return show(command, report, render);
      print(csvOf(report));
      if (report.more) await warn(`Only the ${report.rows.length} costliest rows are shown.`);
    });
}

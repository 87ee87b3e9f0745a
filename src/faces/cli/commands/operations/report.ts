import { type Command, Option } from "commander";
import { localTimezone } from "../../../../ground/config/time.ts";
import type { Report, ReportItem } from "../../../../ground/protocol/methods/operations.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import {
  itemFacts,
  itemNotes,
  reportGroups,
  reportMarkdown,
  reportSummary,
  reportTitle,
  reportWarnings,
} from "../../../../ground/protocol/report-wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { bold, cyan, dim, green, red, show, yellow } from "../../output.ts";
import { integer } from "../../parsers.ts";

const LONG_MS = 2 * 86_400_000;
const COLOURS = { needsYou: yellow, ready: green, failed: red, finished: bold, waiting: bold };

function entry(item: ReportItem): string {
  const lines = [
    dim(plain(itemFacts(item))),
    ...itemNotes(item).map(plainLines),
    item.next && cyan(`$ ${plain(item.next)}`),
  ];
  const body = lines.filter(Boolean).join("\n").replace(/^/gm, "      ");
  return `  ${bold(item.task.id)}  ${plain(item.task.title)}\n${body}`;
}

function forTerminal(report: Report): string {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[title, ...lines].join("\n")] : [];
  return [
    `${bold(reportTitle(report))}\n${reportSummary(report)}`,
    ...reportGroups(report).flatMap(({ key, title, items }) => section(COLOURS[key](title), items.map(entry))),
    ...section(
      yellow("Also"),
      reportWarnings(report).map((warning) => `  ${plain(warning)}`),
    ),
  ].join("\n\n");
}

interface Options {
  since?: string;
  clear?: boolean;
  markdown?: boolean;
  limit?: number;
}

export function report(command: Command): void {
  command
    .option("--since <time>", 'such as 8h, "yesterday 18:00" or friday (default: since it was last cleared)')
    .addOption(new Option("--clear", "start the next report where this one ends").conflicts("since"))
    .option("--markdown", "print Markdown")
    .option("--limit <count>", "the most tasks of each status (default: 200)", integer)
    .addHelpText("after", examples("report", "report --clear", 'report --since "yesterday 18:00" --markdown'))
    .action(async ({ since, clear, markdown, limit }: Options) => {
      const result = await call(command, "report.get", { since, limit, timezone: localTimezone() });
      const isLong = !since && !clear && result.until - result.since > LONG_MS;
      const hint = isLong ? dim("\n\nTo start the next report from here: colibri report --clear") : "";
      show(command, result, markdown ? reportMarkdown : () => forTerminal(result) + hint);
      if (clear) await call(command, "report.clear", { until: result.until });
    });
}

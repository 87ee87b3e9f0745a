import type { Command } from "commander";
import type { Score, Scoreboard } from "../../../../ground/protocol/methods/candidates.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { SCORE_COLUMNS, SCORE_NOTE } from "../../../../ground/protocol/score-wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { bold, dim, show } from "../../output.ts";
import { repository } from "../../parsers.ts";

function section(title: string, scores: Score[]): string {
  const header = ["AGENT", ...SCORE_COLUMNS.map(([heading]) => heading.toUpperCase())];
  const rows = scores.map((score) => [plain(score.agent), ...SCORE_COLUMNS.map(([, cell]) => cell(score))]);
  return `${bold(plain(title))}\n${table(header, rows)}`;
}

function render({ rows, agents }: Scoreboard): string {
  if (rows.length === 0) return "No agent has worked on a repository in that time.";
  const repos = [...Map.groupBy(rows, ({ repo = "" }) => repo)].map(([repo, scores]) => section(repo, scores));
  return [...repos, ...(repos.length > 1 ? [section("All repositories", agents)] : []), dim(SCORE_NOTE)].join("\n\n");
}

export function scoreboard(command: Command): void {
  command
    .option("--repo <path>", "only this checkout or configured repository", repository)
    .option("--since <time>", 'only tasks submitted since then, as in "30d" or 2027-01-01')
    .addHelpText("after", examples("scoreboard", "scoreboard --repo . --since 30d"))
    .action(async (options: { repo?: string; since?: string }) => {
      const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
      show(command, await call(command, "scoreboard.get", { ...options, timezone }), render);
    });
}

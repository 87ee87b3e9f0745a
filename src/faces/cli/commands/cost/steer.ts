import { Argument, type Command } from "commander";
import type { CostMode } from "../../../../ground/protocol/methods/cost.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatStatus } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { show } from "../../output.ts";
import { dollars, integer } from "../../parsers.ts";

export function setBudget(command: Command): void {
  command
    .argument("<id>", "the task")
    .option("--usd <dollars>", "the most that it may cost in all, subtasks included", dollars)
    .option("--tokens <count>", "the same in tokens", integer)
    .option("--only", "lift the limit that you leave out, which otherwise stays")
    .addHelpText("after", examples("set-budget 4k2p --usd 25", "set-budget 4k2p --tokens 40000000"))
    .action(async (id: string, { usd, tokens, only }: { usd?: number; tokens?: number; only?: boolean }) => {
      if (usd === undefined && tokens === undefined) command.error("error: give --usd, --tokens or both");
      const result = await call(command, "budget.set", { id, budgetUsd: usd, budgetTokens: tokens, only });
      show(command, result, ({ task }) => {
        const told = `Task ${task.id} has its new budget, and is ${formatStatus(task)}.`;
        return task.reason === "budget" && task.detail ? `${told}\n${plain(task.detail)}` : told;
      });
    });
}

export function setCostMode(command: Command): void {
  command
    .addArgument(
      new Argument("<mode>", "picks each agent's model and the default task budget").choices(["fast", "smart", "max"]),
    )
    .addHelpText("after", examples("set-cost-mode fast"))
    .action(async (mode: CostMode) => {
      show(command, await call(command, "cost.setMode", { mode }), ({ budgetMode }) => {
        const told = `The cost mode is ${mode}.`;
        return budgetMode === mode
          ? told
          : `${told}\nWithout the admin scope, task budgets stay those of ${budgetMode}.`;
      });
    });
}

export function resumeProvider(command: Command): void {
  command
    .argument("<provider>", "a name under [providers]")
    .addHelpText("after", examples("resume-provider anthropic"))
    .action(async (provider: string) => {
      const told = `The next call to ${plain(provider)} goes out. If it succeeds, the rest follow.`;
      show(command, await call(command, "provider.resume", { provider }), () => told);
    });
}

import type { Command } from "commander";
import type { Params } from "../../../../ground/protocol/methods.ts";
import { examples } from "../../command.ts";
import { call, connect } from "../../connect.ts";
import { show, warn } from "../../output.ts";
import { dollars, repository } from "../../parsers.ts";
import { taskLine } from "../tasks/render.ts";

type SpawnOptions = Pick<Params<"agent.spawn">, "title" | "repo" | "provider" | "model"> & { budget?: number };

export function spawnAgent(command: Command): void {
  command
    .argument("<agent>", "a name under [agents]")
    .argument("[prompt]", "its first message; it waits for one otherwise")
    .option("--title <text>", "what to call it")
    .option("--repo <path>", "the checkout or configured repository to work on", repository)
    .option("--provider <name>", "use this provider in place of the agent's own")
    .option("--model <name>", "use this model in place of the agent's own")
    .option("--budget <usd>", "the most that it may cost", dollars)
    .addHelpText("after", examples("spawn-agent coder --repo .", 'reply k3f9 "Now add tests"', "stop-agent k3f9"))
    .action(
      async (agent: string, prompt: string | undefined, { title, repo, provider, model, budget }: SpawnOptions) => {
        const result = await call(command, "agent.spawn", {
          agent,
          prompt,
          title,
          repo,
          provider,
          model,
          budgetUsd: budget,
        });
        for (const warning of result.warnings ?? []) await warn(warning);
        show(command, result, ({ task }) => `${taskLine(task)}\nTo message it: colibri reply ${task.id} TEXT`);
      },
    );
}

export function stopAgent(command: Command): void {
  command
    .argument("<id>", "the id from spawn-agent, or a unique prefix")
    .addHelpText("after", examples("stop-agent k3f9"))
    .action(async (id: string) => {
      const client = await connect(command);
      await client.call("agent.stop", { id });
      show(command, await client.call("task.wait", { id }), ({ task }) => taskLine(task));
    });
}

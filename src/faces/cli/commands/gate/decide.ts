import { type Command, Option } from "commander";
import type { Params, Result } from "../../../../ground/protocol/methods.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { connect } from "../../connect.ts";
import { print, printJson, wantsJson, yellow } from "../../output.ts";
import { duration } from "../../parsers.ts";
import { effectsOf } from "./approvals.ts";
import { grantLine } from "./grants.ts";

function render({ approval, grants, released }: Result<"approval.decide">): string {
  return [
    `${approval.state === "denied" ? "Denied" : "Approved"} ${approval.id}: ${effectsOf(approval)}`,
    ...(approval.caveat && approval.state !== "denied" ? [yellow(plain(approval.caveat))] : []),
    ...grants.map((grant) => `Granted ${grantLine(grant)}`),
    ...(released.length > 0 ? [`That also answers: ${released.map(({ id }) => id).join(", ")}`] : []),
  ].join("\n");
}

/** Prints each answer as it is given, so that a later failure does not hide it. */
async function decide(command: Command, ids: string[], params: Omit<Params<"approval.decide">, "id">): Promise<void> {
  const client = await connect(command);
  const answered: string[] = [];
  for (const id of ids) {
    if (answered.some((other) => other.startsWith(id))) continue;
    const result = await client.call("approval.decide", { id, ...params });
    answered.push(...[result.approval, ...result.released].map((approval) => approval.id));
    if (wantsJson(command)) printJson(result);
    else print(render(result));
  }
}

export function approve(command: Command): void {
  command
    .argument("<approval...>", "its id, or a unique prefix")
    .addOption(new Option("--task", "grant its effects for the rest of its task").conflicts("repo"))
    .option("--repo", "grant its effects to every task in its repository, for a time")
    .option("--for <duration>", "how long the grant lasts (default for --repo: 24h)", duration)
    .addHelpText("after", examples("approve 7hq2", "approve 7hq2 --task", "approve 7hq2 --repo --for 8h"))
    .action((ids: string[], options: { task?: boolean; repo?: boolean; for?: number }) =>
      decide(command, ids, {
        decision: "approve",
        widen: options.repo ? "repo" : options.task ? "task" : undefined,
        forSeconds: options.for && options.for / 1000,
      }),
    );
}

export function deny(command: Command): void {
  command
    .argument("<approval...>", "its id, or a unique prefix")
    .option("--reason <text>", "why, or what to do instead; the agent is told")
    .addHelpText("after", examples('deny 7hq2 --reason "Use the fixture in test/data"'))
    .action((ids: string[], { reason }: { reason?: string }) => decide(command, ids, { decision: "deny", reason }));
}

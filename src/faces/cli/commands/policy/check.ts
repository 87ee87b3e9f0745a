import { resolve } from "node:path";
import type { Command } from "commander";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import type { Judgement } from "../../../../ground/protocol/effect.ts";
import { ColibriError, messageOf } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { fields, table } from "../../layout.ts";
import { show } from "../../output.ts";
import { repository } from "../../parsers.ts";
import { decisionCell } from "../gate/decisions.ts";

interface CheckOptions {
  tool?: string;
  workspace?: string;
  checkout?: boolean;
  agent?: string;
  repo?: string;
  node?: string;
}

const EXITS = { allow: EXIT.ok, require_grant: EXIT.failed, block: EXIT.refused };

function render({ decision, rule, reason, policyHash, effects }: Judgement): string {
  const summary = fields([
    ["Decision", decisionCell(decision)],
    ["Rule", plain(rule)],
    ["Reason", plain(reason)],
    ["Policy", policyHash],
  ]);
  const rows = effects.map((effect) => [
    decisionCell(effect.decision),
    plain(effect.rule),
    effect.kind + (effect.secret ? " (secret)" : ""),
    effect.place === "none" ? "" : effect.place,
    plain(clipEnd(effect.target, 200)) + (effect.port ? `:${effect.port}` : ""),
  ]);
  return rows.length > 0 ? `${summary}\n\n${table(["DECISION", "RULE", "EFFECT", "PLACE", "TARGET"], rows)}` : summary;
}

function parseInput(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ColibriError("INVALID_PARAMS", `With --tool, give the tool's input as JSON: ${messageOf(error)}`);
  }
}

export function check(command: Command): void {
  command
    .argument("<text>", "a shell command in quotes, or with --tool its input as JSON; - reads standard input")
    .option("--tool <name>", "a tool other than the shell")
    .option("--workspace <path>", "where it would run (default: a sandbox's /workspace)")
    .option("--checkout", "judge it for your own checkout, here or at --workspace, where work can be lost")
    .option("--agent <name>", "the agent that asks")
    .option("--repo <path>", "the checkout or configured repository that it works on", repository)
    .option("--node <name>", "the node that it runs on")
    .addHelpText("after", "\nExits with 0 for allow, 1 for require_grant and 5 for block.")
    .addHelpText(
      "after",
      examples(
        "gate check 'cd .. && rm -rf build'",
        "gate check --checkout 'git reset --hard'",
        `gate check --tool network '{"host":"example.com","port":443}'`,
      ),
    )
    .action(async (given: string, { tool, workspace, checkout, agent, repo, node }: CheckOptions) => {
      const text = given === "-" ? await Bun.stdin.text() : given;
      const judgement = await call(command, "gate.check", {
        tool: tool ?? "bash",
        input: tool ? parseInput(text) : { command: text },
        workspace: workspace || checkout ? resolve(workspace ?? ".") : undefined,
        disposable: !checkout,
        agent,
        repo,
        node,
      });
      process.exitCode = EXITS[judgement.decision];
      show(command, judgement, render);
    });
}

import { type Command, Option } from "commander";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import type { Decision } from "../../../../ground/protocol/effect.ts";
import type { DecisionRecord } from "../../../../ground/protocol/methods/gate.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatDuration } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { dim, green, red, show, yellow } from "../../output.ts";
import { integer } from "../../parsers.ts";

const COLOURS: Record<Decision, (text: string) => string> = { allow: green, require_grant: yellow, block: red };

export const decisionCell = (decision: Decision): string => COLOURS[decision](decision);
export const callCell = ({ tool, summary }: Pick<DecisionRecord, "tool" | "summary">): string =>
  plain(clipEnd(`${tool}: ${summary}`, 200));

const rowOf = (record: DecisionRecord): string[] => [
  formatDuration(Date.now() - record.at),
  record.taskId ?? plain(record.asker),
  decisionCell(record.decision) + (record.shadow ? dim(" (shadow)") : ""),
  plain(record.rule),
  callCell(record),
];

export function decisions(command: Command): void {
  command
    .option("--task <id>", "only this task's")
    .addOption(new Option("--decision <decision>", "only those with this outcome").choices(Object.keys(COLOURS)))
    .option("--limit <count>", "how many to show, up to 1000 (default: 50)", integer)
    .option("--cursor <cursor>", "go on from where an earlier page ended")
    .addHelpText("after", examples("decisions --task k3f9", "decisions --decision block"))
    .action(async (options: { task?: string; decision?: Decision; limit?: number; cursor?: string }) => {
      const { task, ...rest } = options;
      show(command, await call(command, "decision.list", { taskId: task, ...rest }), ({ decisions, next }) => {
        if (decisions.length === 0) return "No decision matches.";
        const more = next ? dim(`\nThere are more. Add: --cursor ${next}`) : "";
        return table(["AGE", "FOR", "DECISION", "RULE", "CALL"], decisions.map(rowOf)) + more;
      });
    });
}

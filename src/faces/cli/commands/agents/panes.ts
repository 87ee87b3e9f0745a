import type { Command } from "commander";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import type { Pane, Session } from "../../../../ground/protocol/pane.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { formatCost, formatDuration } from "../../../../ground/protocol/wording.ts";
import { paneState } from "../../../dashboard/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { fields, table } from "../../layout.ts";
import { dim, red, show, warn } from "../../output.ts";

function stateOf(pane: Pane): string {
  const { text } = paneState(pane);
  return pane.needsAttention ? red(`! ${plain(text)}`) : plain(text);
}

function paneTable(panes: Pane[]): string {
  if (panes.length === 0) return "No agent has run yet.";
  const rows = panes.map((pane) => [
    plain(pane.id),
    stateOf(pane),
    plain(pane.agent),
    pane.terminal ? "" : formatCost(pane.costUsd),
    formatDuration(Date.now() - pane.startedAt),
    plain(pane.title) + (pane.tool ? dim(`  ${plain(pane.tool)}`) : ""),
  ]);
  return table(["ID", "STATE", "AGENT", "COST", "AGE", "TITLE"], rows);
}

function summary({ pane, prompt, tools, filesChanged, lastMessage }: Session): string {
  const used = Object.entries(tools).map(([tool, count]) => `${plain(tool)} ×${count}`);
  return fields([
    ["Pane", `${plain(pane.id)} ${stateOf(pane)}`],
    ["Agent", plain(`${pane.agent} (${pane.harness})`)],
    ["Prompt", plainLines(clipEnd(prompt, 2000))],
    ["Now", pane.tool && plain(pane.tool)],
    ["Tools", used.join(", ") || "none"],
    ["Files changed", filesChanged.map(plain).join("\n") || (pane.live ? "none saved yet" : "none")],
    ["Last message", lastMessage && plainLines(lastMessage)],
    ["Cost", formatCost(pane.costUsd)],
  ]);
}

export function snapshot(command: Command): void {
  command.addHelpText("after", examples("snapshot", "snapshot --json")).action(async () => {
    const result = await call(command, "snapshot");
    if (result.herdr.problem) await warn(`herdr's agents are missing. ${result.herdr.problem}`);
    show(command, result, ({ panes }) => paneTable(panes));
  });
}

export function session(command: Command): void {
  command
    .argument("<pane>", "the id of the agent's task")
    .addHelpText("after", examples("session k3f9"))
    .action(async (id: string) =>
      show(command, await call(command, "session.get", { id }), (result) => summary(result.session)),
    );
}

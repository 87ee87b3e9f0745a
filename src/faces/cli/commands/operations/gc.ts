import type { Command } from "commander";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { counted, formatSize } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { show } from "../../output.ts";

function render(swept: Result<"retention.sweep">, dryRun?: boolean): string {
  const { removed, kept } = swept;
  const listed = (rows: typeof removed): string =>
    table(
      ["TASK", "SIZE", "WHY"],
      rows.map(({ taskId, bytes, why }) => [taskId, formatSize(bytes), why]),
    );
  const totals = Object.entries({
    workspace: { count: removed.length, bytes: removed.reduce((sum, { bytes }) => sum + bytes, 0) },
    "warm workspace": swept.warm,
    "transcript line": swept.transcripts,
    "event payload": swept.events,
    "runner log": swept.runnerLogs,
  }).flatMap(([noun, { count, bytes }]) => (count > 0 ? `${counted(count, noun)} (${formatSize(bytes)})` : []));
  const { count, bytes } = swept.mirrors;
  if (count > 0) totals.push(counted(count, "old commit") + (dryRun ? "" : ` (${formatSize(bytes)})`));
  if (swept.decisions > 0) totals.push(counted(swept.decisions, "gate record"));
  return [
    `${dryRun ? "Would remove" : "Removed"} ${totals.join(", ") || "nothing"}.`,
    removed.length > 0 && listed(removed),
    kept.length > 0 && `Past a limit, but kept. To remove one anyway: colibri gc --discard TASK\n${listed(kept)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function gc(command: Command): void {
  command
    .option("-n, --dry-run", "say what would go, and remove nothing")
    .option("--discard <task...>", "remove these finished tasks' files too, even if they are the only copy")
    .addHelpText("after", examples("gc --dry-run", "gc --discard k3f9"))
    .action(async (options: { dryRun?: boolean; discard?: string[] }) => {
      show(command, await call(command, "retention.sweep", options), (swept) => render(swept, options.dryRun));
    });
}

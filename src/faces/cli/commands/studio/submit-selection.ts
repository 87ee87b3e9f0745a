import type { Command } from "commander";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { checkoutOf, withContext } from "../../../mcp/editor-context.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { onTerminal, show, warn } from "../../output.ts";
import { taskLine } from "../tasks/render.ts";

const ABOUT = "\nIt reads ZED_FILE, ZED_ROW and ZED_SELECTED_TEXT from its environment, so no shell sees them.";

export function submitSelection(command: Command): void {
  command
    .option("-t, --title <text>", "what is to be done; it asks otherwise")
    .option("--agent <name>", "use this agent")
    .addHelpText("after", `${ABOUT}\n${examples('submit-selection --title "Add tests for this"')}`)
    .action(async (options: { title?: string; agent?: string }) => {
      const { ZED_FILE, ZED_ROW, ZED_SELECTED_TEXT } = process.env;
      const context = { file: ZED_FILE, line: Number(ZED_ROW) || undefined, selection: ZED_SELECTED_TEXT };
      const title = options.title ?? (onTerminal ? prompt("What should an agent do with this?") : null);
      if (!title?.trim()) throw new ColibriError("INVALID_PARAMS", "A task needs a title, so nothing was submitted.");
      const repo = await checkoutOf(context);
      const description = withContext(undefined, context, repo);
      const result = await call(command, "task.intake", { title, description, repo, agent: options.agent });
      for (const warning of result.warnings ?? []) await warn(warning);
      show(command, result, ({ task }) => taskLine(task));
    });
}

import type { Command } from "commander";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { show } from "../../output.ts";
import { taskDetail } from "./render.ts";

export function showTask(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .addHelpText("after", examples("show k3f9"))
    .action(async (id: string) =>
      show(command, await call(command, "task.get", { id }), ({ task }) => taskDetail(task)),
    );
}

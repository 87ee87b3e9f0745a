import type { Command } from "commander";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { wishLine } from "../../../../ground/protocol/report-wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { show } from "../../output.ts";
import { taskDetail } from "./render.ts";

export function showTask(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .addHelpText("after", examples("show k3f9"))
    .action(async (id: string) => {
      const { task } = await call(command, "task.get", { id });
      const { decisions } = await call(command, "decision.list", { taskId: task.id, decision: "block" });
      const wishes = [...new Set(decisions.filter(({ rule }) => rule === "wish").map(({ summary }) => summary))];
      show(command, { task, wishes }, () =>
        [taskDetail(task), ...wishes.map((wish) => plain(wishLine(wish)))].join("\n"),
      );
    });
}

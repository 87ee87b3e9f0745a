import type { Command } from "commander";
import { plainLines } from "../../../../ground/protocol/plain-text.ts";
import type { TaskDetail } from "../../../../ground/protocol/task.ts";
import { examples } from "../../command.ts";
import { keepConnected } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { fields } from "../../layout.ts";
import { show } from "../../output.ts";
import { warnOnInterrupt } from "./interrupt.ts";
import { readiness, reviewFields, taskLine } from "./render.ts";
import { untilFinished } from "./wait.ts";

const outcomeOf = (task: TaskDetail): string =>
  `${taskLine(task)}\n${fields([...reviewFields(task), ["Standing", plainLines(readiness(task) ?? "")]])}`;

export function review(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .option("--reviewer <agent>", "in place of the task's or its repository's; it reviews later revisions too")
    .option("--no-wait", "return at once, and do not wait for the verdict")
    .addHelpText("after", examples("review k3f9", "review k3f9 --reviewer codex"))
    .action(async (prefix: string, { reviewer, wait }: { reviewer?: string; wait: boolean }) => {
      const daemon = await keepConnected(command);
      const asked = await daemon.call("task.review", { id: prefix, reviewer });
      if (!wait) return show(command, asked, ({ task }) => taskLine(task));
      const { id } = asked.task;
      warnOnInterrupt(`The review goes on. To watch: colibri logs -f ${id}. To stop it: colibri cancel ${id}`);
      await untilFinished(daemon, id);
      const result = await daemon.call("task.get", { id });
      if (result.task.revision?.review?.verdict !== "approved") process.exitCode = EXIT.failed;
      show(command, result, ({ task }) => outcomeOf(task));
    });
}

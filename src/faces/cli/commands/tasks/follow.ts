import type { Command } from "commander";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { keepConnected } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { fields } from "../../layout.ts";
import { show, wantsJson } from "../../output.ts";
import { warnOnInterrupt } from "./interrupt.ts";
import { outcomeFields, taskLine } from "./render.ts";
import { printTranscript } from "./transcript.ts";
import { succeeded } from "./wait.ts";

/** Shows a task at work and then what came of it. The exit code says whether it succeeded. */
export async function followTask(command: Command, id: string): Promise<void> {
  const daemon = await keepConnected(command);
  warnOnInterrupt(`The task goes on. To watch: colibri logs -f ${id}. To stop it: colibri cancel ${id}`);
  if (wantsJson(command)) await daemon.call("task.wait", { id });
  else await printTranscript(daemon, id, { follow: true, format: "text" });
  const result = await daemon.call("task.get", { id });
  if (!succeeded(result.task)) process.exitCode = EXIT.failed;
  const { status, updatedAt } = result.task;
  const report = status === "failed" ? await daemon.call("report.get", { since: updatedAt }) : undefined;
  const next = report?.failed.find(({ task }) => task.id === result.task.id)?.next;
  show(command, result, ({ task }) => {
    const outcome = fields([
      ...outcomeFields(task),
      ["Files", !task.repo && task.workspace && plain(task.workspace)],
      ["Diff", task.branch && `colibri diff ${task.id}`],
      ["Next", next && plain(next)],
    ]);
    return `\n${taskLine(task)}\n${outcome}`;
  });
}

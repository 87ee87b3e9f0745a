import type { Command } from "commander";
import type { Calls } from "../../../../ground/client/client.ts";
import { isFinished } from "../../../../ground/protocol/statuses.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { shortfallOf } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { keepConnected } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { print, printJson, wantsJson, warn } from "../../output.ts";
import { duration } from "../../parsers.ts";
import { taskLine } from "./render.ts";

/** A script that goes on to merge must not take work that its agent or the operator has disowned. */
export const succeeded = (task: Task): boolean =>
  task.status === "done" && !shortfallOf(task) && task.notReady?.reason !== "rejected";

/** Waits for a task with no word of its progress, but for each thing that it waits for in turn. */
export async function untilFinished(daemon: Calls, id: string): Promise<void> {
  let after: number | undefined;
  let told: string | undefined;
  for (let wait = false; ; wait = true) {
    const { task, entries } = await daemon.call("task.log", { id, after, last: 1, wait });
    if (isFinished(task.status)) return;
    after = entries.at(-1)?.no ?? after;
    if (task.reason && task.detail && task.detail !== told) await warn(task.detail);
    told = task.detail;
  }
}

/** Prints each task as it finishes. The exit code says whether all succeeded. */
export async function waitForTasks(command: Command, ids: string[], timeoutMs?: number): Promise<void> {
  const daemon = await keepConnected(command);
  const waitFor = async (id: string): Promise<Task> => {
    const { task } = await daemon.call("task.wait", { id, timeoutMs });
    if (!wantsJson(command)) print(taskLine(task));
    return task;
  };
  const tasks = await Promise.all(ids.map(waitFor));
  if (tasks.some((task) => !succeeded(task))) process.exitCode = EXIT.failed;
  if (wantsJson(command)) printJson({ tasks });
}

export function wait(command: Command): void {
  command
    .argument("<task...>", "ids, or unique prefixes")
    .option("--timeout <duration>", "give up after this long", duration)
    .addHelpText("after", examples("wait k3f9 && git merge colibri/k3f9x2ab", "wait k3f9 7hq2 --timeout 30m"))
    .action((ids: string[], { timeout }: { timeout?: number }) => waitForTasks(command, ids, timeout));
}

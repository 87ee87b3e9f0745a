import type { Command } from "commander";
import type { Task, TaskStatus } from "../../../../ground/protocol/task.ts";
import { examples } from "../../command.ts";
import { call, connect } from "../../connect.ts";
import { show, warn } from "../../output.ts";
import { taskLine } from "./render.ts";
import { addSelection, selectTasks } from "./selection.ts";

function showTasks(command: Command, tasks: Task[]): void {
  show(command, { tasks }, () => tasks.map(taskLine).join("\n") || "No task matches.");
}

export function cancel(command: Command): void {
  const statuses: TaskStatus[] = ["queued", "waiting", "claimed", "started"];
  addSelection(command, statuses)
    .addHelpText("after", examples("cancel k3f9", "cancel --status queued", "cancel --all"))
    .action(async () => {
      const client = await connect(command);
      const ids = await selectTasks(command, client, statuses);
      await Promise.all(ids.map((id) => client.call("task.cancel", { id })));
      const ended = await Promise.all(ids.map((id) => client.call("task.wait", { id })));
      for (const { task } of ended)
        if (task.status === "done")
          await warn(`The landing or review of task ${task.id} was called off. The task stays done.`);
      showTasks(
        command,
        ended.map(({ task }) => task),
      );
    });
}

export function retry(command: Command): void {
  addSelection(command, ["failed", "cancelled", "waiting"])
    .addHelpText("after", examples("retry k3f9", "retry --status failed --reason setup_failed"))
    .action(async () => {
      const client = await connect(command);
      const ids = await selectTasks(command, client, ["failed"]);
      const retried = await Promise.all(ids.map((id) => client.call("task.retry", { id })));
      showTasks(
        command,
        retried.map(({ task }) => task),
      );
    });
}

export function depend(command: Command): void {
  command
    .argument("<task>", "the task that is to wait")
    .argument("<on...>", "the tasks that must be done first")
    .addHelpText("after", examples("depend k3f9 7hq2"))
    .action(async (id: string, on: string[]) => {
      show(command, await call(command, "task.depend", { id, on }), ({ task }) => taskLine(task));
    });
}

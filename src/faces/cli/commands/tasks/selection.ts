import { type Command, Option } from "commander";
import type { Calls } from "../../../../ground/client/client.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { TaskStatus } from "../../../../ground/protocol/task.ts";

interface Selection {
  all?: boolean;
  status?: TaskStatus;
  reason?: string;
}

/** Lets a command take tasks by id or in bulk. */
export function addSelection(command: Command, statuses: TaskStatus[]): Command {
  return command
    .argument("[task...]", "ids, or unique prefixes")
    .option("--all", "every task that this applies to")
    .addOption(new Option("--status <status>", "every task in this status").choices(statuses))
    .option("--reason <code>", "every task with this reason");
}

/** The ids that were named, or those that the options pick, oldest first. `usual` are the statuses that `--all` means. */
export async function selectTasks(command: Command, daemon: Calls, usual: TaskStatus[]): Promise<string[]> {
  const { all, status, reason } = command.opts<Selection>();
  const inBulk = all || status !== undefined || reason !== undefined;
  if (inBulk === command.args.length > 0) {
    throw new ColibriError("INVALID_PARAMS", "Give either task ids, or --all, --status or --reason.");
  }
  if (!inBulk) return command.args;
  const ids: string[] = [];
  for (const wanted of status ? [status] : usual) {
    const found: string[] = [];
    let cursor: string | undefined;
    do {
      const page = await daemon.call("task.list", { status: wanted, limit: 1000, cursor });
      for (const task of page.tasks) if (reason === undefined || task.reason === reason) found.push(task.id);
      cursor = page.next;
    } while (cursor !== undefined);
    for (const id of found.reverse()) ids.push(id);
  }
  return ids;
}

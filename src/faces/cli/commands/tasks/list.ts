import { type Command, Option } from "commander";
import { TASK_STATUSES } from "../../../../ground/protocol/statuses.ts";
import type { TaskStatus } from "../../../../ground/protocol/task.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { dim, show } from "../../output.ts";
import { integer } from "../../parsers.ts";
import { taskTable } from "./render.ts";

interface Options {
  status?: TaskStatus;
  search?: string;
  limit?: number;
  cursor?: string;
}

export function listTasks(command: Command): void {
  command
    .addOption(new Option("--status <status>", "only tasks in this status").choices(TASK_STATUSES))
    .option("--search <words>", "only tasks whose title or description holds every word")
    .option("--limit <count>", "how many to show, up to 1000 (default: 50)", integer)
    .option("--cursor <cursor>", "go on from where an earlier page ended")
    .addHelpText("after", examples("list-tasks --status queued", 'list-tasks --search "login test"'))
    .action(async ({ search, status, limit, cursor }: Options) => {
      const page = await (search === undefined
        ? call(command, "task.list", { status, limit, cursor })
        : call(command, "task.search", { query: search, status, limit, cursor }));
      show(command, page, ({ tasks, next }) => {
        if (tasks.length === 0)
          return status || search ? "No task matches." : "No tasks yet. See: colibri intake-task --help";
        return taskTable(tasks) + (next ? dim(`\nThere are more. Add: --cursor ${next}`) : "");
      });
    });
}

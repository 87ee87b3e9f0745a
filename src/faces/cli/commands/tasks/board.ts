import { type Command, Option } from "commander";
import type { Params, Result } from "../../../../ground/protocol/methods.ts";
import { formatDuration } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { show } from "../../output.ts";
import { duration, repeated } from "../../parsers.ts";
import { newTaskOf, type TaskOptions, withPlacementOptions, withTaskOptions } from "./options.ts";
import { taskLine } from "./render.ts";

function render({ task, lease }: Result<"task.claim">): string {
  if (!task) return "No task on the board fits.";
  if (!lease) return taskLine(task);
  const next = `colibri transition-task ${task.id} --lease ${lease.token} --status done`;
  return `${taskLine(task)}\nThe lease runs out in ${formatDuration(lease.expiresAt - Date.now())}. When finished: ${next}`;
}

export function createTask(command: Command): void {
  withPlacementOptions(withTaskOptions(command))
    .addHelpText("after", examples('create-task --title "Rotate the staging keys" --capability ops'))
    .action(async (options: TaskOptions) => {
      show(command, await call(command, "task.create", await newTaskOf(options)), ({ task }) => taskLine(task));
    });
}

export function claimTask(command: Command): void {
  command
    .argument("[task]", "its id; the first in line otherwise")
    .requiredOption("--worker <name>", "who is taking it")
    .option("--capability <name>", "something that the worker has (repeatable)", repeated)
    .option("--for <duration>", "how long the lease lasts (default: 5m)", duration)
    .addHelpText("after", examples("claim-task --worker build-box --capability ops --for 1h"))
    .action(async (id: string | undefined, options: { worker: string; capability?: string[]; for?: number }) => {
      const { worker, capability: capabilities } = options;
      const leaseSeconds = options.for && options.for / 1000;
      const result = await call(command, "task.claim", { id, worker, capabilities, leaseSeconds });
      if (!result.task) process.exitCode = EXIT.notFound;
      show(command, result, render);
    });
}

export function transitionTask(command: Command): void {
  type Options = Pick<Params<"task.transition">, "status" | "lease" | "detail"> & { for?: number };
  const statuses = ["queued", "claimed", "started", "done", "failed"];
  command
    .argument("<task>", "its id, or a unique prefix")
    .addOption(new Option("--status <status>", "where it goes").choices(statuses).makeOptionMandatory())
    .option("--lease <token>", "the token from claim-task")
    .option("--for <duration>", "how long the renewed lease lasts (default: 5m)", duration)
    .option("--detail <text>", "a note on the result")
    .addHelpText("after", examples("transition-task k3f9 --lease TOKEN --status started --for 1h"))
    .action(async (id: string, { status, lease, detail, for: ms }: Options) => {
      const params = { id, status, lease, detail, leaseSeconds: ms && ms / 1000 };
      show(command, await call(command, "task.transition", params), render);
    });
}

import type { Command } from "commander";
import { examples } from "../../command.ts";
import { keepConnected } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { show } from "../../output.ts";
import { duration } from "../../parsers.ts";
import { taskLine } from "./render.ts";

export function wait(command: Command): void {
  command
    .argument("<task...>", "ids, or unique prefixes")
    .option("--timeout <duration>", "give up after this long", duration)
    .addHelpText("after", examples("wait k3f9 && git merge colibri/k3f9x2ab", "wait k3f9 7hq2 --timeout 30m"))
    .action(async (ids: string[], { timeout }: { timeout?: number }) => {
      const daemon = await keepConnected(command);
      const results = await Promise.all(ids.map((id) => daemon.call("task.wait", { id, timeoutMs: timeout })));
      const tasks = results.map(({ task }) => task);
      if (tasks.some(({ status }) => status !== "done")) process.exitCode = EXIT.failed;
      show(command, { tasks }, () => tasks.map(taskLine).join("\n"));
    });
}

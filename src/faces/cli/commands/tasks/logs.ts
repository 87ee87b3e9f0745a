import type { Command } from "commander";
import { examples } from "../../command.ts";
import { keepConnected } from "../../connect.ts";
import { print, wantsJson } from "../../output.ts";
import { integer } from "../../parsers.ts";
import { taskLine } from "./render.ts";
import { printTranscript } from "./transcript.ts";

export function logs(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .option("-f, --follow", "go on until the task has finished")
    .option("-n, --last <count>", "start this many entries before the end", integer)
    .addHelpText("after", examples("logs k3f9 -f", "logs k3f9 --json"))
    .action(async (id: string, { follow, last }: { follow?: boolean; last?: number }) => {
      const format = wantsJson(command) ? "json" : "text";
      const task = await printTranscript(await keepConnected(command), id, { follow, last, format });
      if (format === "text") print(taskLine(task));
    });
}

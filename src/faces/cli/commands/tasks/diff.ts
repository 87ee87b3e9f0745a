import type { Command } from "commander";
import { plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { bold, cyan, green, onTerminal, print, printJson, red, wantsJson, warn } from "../../output.ts";
import { writeOrLeave } from "./pipe.ts";

function colourLine(line: string): string {
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return bold(line);
  if (line.startsWith("@@")) return cyan(line);
  if (line.startsWith("+")) return green(line);
  return line.startsWith("-") ? red(line) : line;
}

export function diff(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .option("--stat", "only list the files")
    .addHelpText("after", examples("diff k3f9", "diff k3f9 | git apply"))
    .action(async (id: string, { stat }: { stat?: boolean }) => {
      // A program that reads the patch needs it as it is.
      const raw = !onTerminal && !wantsJson(command);
      const result = await call(command, "task.diff", { id, stat, raw });
      if (wantsJson(command)) return printJson(result);
      if (result.diff === "") return warn("The task has changed nothing.");
      if (raw) await writeOrLeave(Buffer.from(result.diff, "latin1"));
      else print(plainLines(result.diff.replace(/\n$/, "")).split("\n").map(colourLine).join("\n"));
      if (!result.truncated) return;
      process.exitCode = EXIT.failed;
      await warn("The patch is too long to send whole. Try --stat, or git on the task's branch.");
    });
}

import type { Command } from "commander";
import { eyesLine, markLine } from "../../../../ground/protocol/evidence-wording.ts";
import type { Params } from "../../../../ground/protocol/methods.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { note, onTerminal, print, printJson, wantsJson, warn } from "../../output.ts";
import { integer } from "../../parsers.ts";
import { markedPatch } from "./marked-patch.ts";
import { writeOrLeave } from "./pipe.ts";

export function diff(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .option("--stat", "only list the files")
    .option("--revision <number>", "show this revision, in place of the newest", integer)
    .option("--since <number>", "show only what has changed since this revision", integer)
    .addHelpText("after", examples("diff k3f9", "diff k3f9 --since 1", "diff k3f9 | git apply"))
    .action(async (id: string, options: Pick<Params<"task.diff">, "stat" | "revision" | "since">) => {
      // A program that reads the patch needs it as it is.
      const raw = !onTerminal && !wantsJson(command);
      const result = await call(command, "task.diff", { id, ...options, raw });
      if (wantsJson(command)) return printJson(result);
      if (result.diff === "" && options.since) return warn(`Nothing has changed since revision ${options.since}.`);
      if (result.diff === "") {
        const { task } = await call(command, "task.get", { id });
        const isUndecided = task.candidates && !task.choice;
        return warn(
          isUndecided
            ? `No candidate has been chosen. See: colibri compare ${task.id}`
            : "The task has changed nothing.",
        );
      }
      if (raw) await writeOrLeave(Buffer.from(result.diff, "latin1"));
      else print(markedPatch(plainLines(result.diff.replace(/\n$/, "")), options.stat ? [] : result.marks?.marks));
      // Where the patch itself cannot carry the marks, they are listed beside it.
      const listed = raw || options.stat ? (result.marks?.marks.map(markLine) ?? []) : [];
      const eyes = result.marks && eyesLine(result.marks);
      if (eyes) await (result.marks?.needEyes ? warn : note)([eyes, ...listed.map(plain)].join("\n  "));
      if (!result.truncated) return;
      process.exitCode = EXIT.failed;
      await warn("The patch is too long to send whole. Try --stat, or git on the task's branch.");
    });
}

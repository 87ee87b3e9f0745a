import type { Command } from "commander";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { show, warn } from "../../output.ts";
import { repository } from "../../parsers.ts";
import { taskLine } from "../tasks/render.ts";

/** Reads words of the form NAME=VALUE. */
export function routineParams(words: string[]): Record<string, string> {
  const pairs = words.map((word) => {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    if (name === undefined) throw new ColibriError("INVALID_PARAMS", `Expected NAME=VALUE, and got ${word}.`);
    return [name, value];
  });
  return Object.fromEntries(pairs);
}

function renderRoutines({ routines }: Result<"routine.list">): string {
  const rows = routines.map(({ name, params, description, command }) => {
    const choices = Object.entries(params).map(([param, values]) => `${param}=${values.join("|")}`);
    return [name, choices.join(" "), description ?? command.join(" ")].map(plain);
  });
  return rows.length === 0
    ? "No routine is configured. Add [routines.NAME] to the config."
    : table(["ROUTINE", "PARAMETERS", "WHAT IT DOES"], rows);
}

export function runRoutine(command: Command): void {
  command
    .argument("[name]", "the routine; without one, they are listed")
    .argument("[params...]", "its parameters, each as NAME=VALUE")
    .option("--repo <path>", "the checkout or configured repository to run it in", repository)
    .option("--key <text>", "avoid duplicates: if a task has this key, return that task")
    .option("-f, --follow", "show its progress until it has finished")
    .addHelpText("after", examples("run-routine", "run-routine test suite=unit --follow"))
    .action(
      async (name: string | undefined, words: string[], options: { repo?: string; key?: string; follow?: boolean }) => {
        if (name === undefined) return show(command, await call(command, "routine.list"), renderRoutines);
        const { repo, key, follow } = options;
        const result = await call(command, "routine.run", { name, params: routineParams(words), repo, key });
        for (const warning of result.warnings ?? []) await warn(warning);
        if (!follow) return show(command, result, ({ task }) => taskLine(task));
        await (await import("../tasks/follow.ts")).followTask(command, result.task.id);
      },
    );
}

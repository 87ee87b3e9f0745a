import type { Command } from "commander";
import { plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { connect } from "../../connect.ts";
import { show } from "../../output.ts";
import { integer } from "../../parsers.ts";
import { readiness, taskLine } from "./render.ts";

interface Options {
  reason?: string;
  revision?: number;
  undo?: boolean;
  message?: string;
}

function decision(command: Command, method: "task.accept" | "task.reject", undone: string): Command {
  return command
    .argument("<task...>", "ids, or unique prefixes")
    .option("--reason <text>", "why, for the record")
    .option("--revision <number>", "refuse unless this is still the newest revision", integer)
    .option("--undo", undone)
    .action(async (ids: string[], options: Options) => {
      if (options.revision !== undefined && ids.length > 1)
        command.error("error: --revision is for one task at a time");
      const client = await connect(command);
      // A mistyped id stops them all.
      await Promise.all(ids.map((id) => client.call("task.get", { id })));
      for (const id of ids) await client.call(method, { id, ...options });
      const decided = await Promise.all(ids.map((id) => client.call("task.wait", { id })));
      const tasks = decided.map(({ task }) => task);
      show(command, { tasks }, () =>
        tasks.map((task) => `${taskLine(task)}\n  ${plainLines(readiness(task) ?? "")}`.trimEnd()).join("\n"),
      );
    });
}

export function accept(command: Command): void {
  decision(command, "task.accept", "take the acceptance back")
    .option("-m, --message <text>", "the commit message to land it with")
    .addHelpText("after", examples("accept k3f9", 'accept k3f9 -m "fix: round prices down"'));
}

export function reject(command: Command): void {
  decision(command, "task.reject", "take the rejection back, and bring back a branch that was deleted").addHelpText(
    "after",
    examples('reject k3f9 --reason "wrong approach"', "reject --undo k3f9"),
  );
}

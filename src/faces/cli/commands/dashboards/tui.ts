import { isatty } from "node:tty";
import type { Command } from "commander";
import { askGit } from "../../../../ground/host/git.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { Dashboard } from "../../../dashboard/dashboard.ts";
import { examples } from "../../command.ts";
import { connect, gatewayOption } from "../../connect.ts";
import { onTerminal, printJson, wantsJson } from "../../output.ts";

export function tui(command: Command): void {
  command
    .option("--review", "open on the review desk")
    .addHelpText(
      "after",
      `\nPress ? for its keys. With --json it prints one snapshot.\n${examples("tui", "tui --review")}`,
    )
    .action(async ({ review }: { review?: boolean }) => {
      const client = await connect(command);
      if (wantsJson(command)) return printJson(await client.call("snapshot"));
      if (!onTerminal || !isatty(0) || process.env.TERM === "dumb") {
        throw new ColibriError("INVALID_PARAMS", "The dashboard needs a terminal. Use ssh -t, or: colibri snapshot");
      }
      // The program is built to compile hot code late, which would slow the first keys.
      Bun.unsafe.setJITPolicy(1);
      const first = [client];
      const dashboard = new Dashboard(async () => first.pop() ?? connect(command));
      const repo = gatewayOption(command) ? undefined : await askGit(".", ["rev-parse", "--show-toplevel"]);
      await (await import("../../../tui/main.ts")).runTui(dashboard, { repo, review });
    });
}

import type { Command } from "commander";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { green, red, show } from "../../output.ts";

export function notify(command: Command): void {
  command
    .addHelpText("after", examples("notify test"))
    .command("test")
    .description("Send a notice to every destination")
    .addHelpText("after", examples("notify test"))
    .action(async () => {
      const { destinations } = await call(command, "notify.test");
      if (destinations.length === 0 || destinations.some(({ problem }) => problem)) process.exitCode = EXIT.failed;
      const lines = destinations.map(
        ({ name, problem }) => `${plain(name)}: ${problem ? red(plain(problem)) : green("delivered")}`,
      );
      show(command, { destinations }, () => lines.join("\n") || "No destination is set. Add a [notify.NAME] section.");
    });
}

import type { Command } from "commander";
import { hasCode } from "../../../protocol/errors.ts";
import { counted } from "../../../protocol/wording.ts";
import { examples } from "../../command.ts";
import { connect, gatewayOption } from "../../connect.ts";
import { show } from "../../output.ts";

export function stop(command: Command): void {
  command
    .option("--agents", "end running attempts too; their work is saved, and agents resume at the next start")
    .addHelpText("after", examples("stop", "stop --agents"))
    .action(async ({ agents }: { agents?: boolean }) => {
      const client = await connect(command).catch((error: unknown) => {
        // A gateway that does not answer may still have a daemon behind it.
        if (agents || gatewayOption(command) || !hasCode(error, "UNAVAILABLE")) throw error;
      });
      if (!client) return show(command, { stopped: false }, () => "No daemon is running.");
      const { running } = await client.call("daemon.stop", { agents });
      await client.closed;
      const left = running > 0 ? ` It left ${counted(running, "attempt")} running, for the next daemon to adopt.` : "";
      show(command, { stopped: true, running }, () => `The daemon has stopped.${left}`);
    });
}

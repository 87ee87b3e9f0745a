import type { Command } from "commander";
import { processInfo } from "../../../../ground/host/processes.ts";
import { hasCode } from "../../../../ground/protocol/errors.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { connect, gatewayOption } from "../../connect.ts";
import { show } from "../../output.ts";

const EXIT_WAIT_MS = 2000;

/** A daemon closes its socket a moment before it ends, and nothing tells of the end of a process that is no child. */
async function untilEnded(pid: number): Promise<void> {
  const deadline = performance.now() + EXIT_WAIT_MS;
  while (processInfo(pid) && performance.now() < deadline) await Bun.sleep(2);
}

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
      const pid = gatewayOption(command) ? undefined : (await client.call("status")).pid;
      const { running } = await client.call("daemon.stop", { agents });
      await client.closed;
      if (pid) await untilEnded(pid);
      const left = running > 0 ? ` It left ${counted(running, "attempt")} running, for the next daemon to adopt.` : "";
      show(command, { stopped: true, running }, () => `The daemon has stopped.${left}`);
    });
}

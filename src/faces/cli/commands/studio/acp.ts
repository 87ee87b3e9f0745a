import type { Command } from "commander";
import { run } from "../../../../ground/host/run.ts";
import { ownEnv } from "../../../../ground/host/self.ts";
import { examples } from "../../command.ts";
import { connect } from "../../connect.ts";
import { argvFor } from "./same-daemon.ts";

export function acp(command: Command): void {
  command.addHelpText("after", examples("acp", "setup zed")).action(async () => {
    const env = { ...ownEnv(), NO_COLOR: "1" };
    await (await import("../../../studio/acp/agent.ts")).serveAcp({
      connect: () => connect(command),
      cli: (args) => run(argvFor(command, args), { env }),
    });
  });
}

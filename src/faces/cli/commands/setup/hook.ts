import { Argument, type Command } from "commander";
import { locateSocket } from "../../../../ground/client/locating.ts";
import { SELF } from "../../../../ground/host/self.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { socketOption } from "../../connect.ts";
import { show } from "../../output.ts";
import { type Hooked, setHook } from "./hook-files.ts";

const NEXT_STEP: Record<Hooked, string> = {
  claude: "It applies to sessions that you start from now on.",
  codex: "Codex skips a hook until you trust it: start codex, and review it under /hooks.",
  pi: "It applies to sessions that you start from now on.",
};

const harnessArgument = (): Argument => new Argument("<harness>", "your own agent").choices(Object.keys(NEXT_STEP));

export function hook(command: Command): void {
  command.addHelpText("after", examples("hook install claude", "hook uninstall codex"));
  command
    .command("install")
    .description("Put the gate on an agent that you run by hand. It only tightens the agent's own permissions")
    .addArgument(harnessArgument())
    .addHelpText("after", examples("hook install claude"))
    .action((harness: Hooked, _options: object, self: Command) => {
      const file = setHook(harness, [SELF, "hook", harness, "--advise", locateSocket(socketOption(self))]);
      const needs = "Keep the daemon running: without it, no call goes through unasked.";
      show(self, { file }, () => `The hook is in ${plain(file)}. ${NEXT_STEP[harness]}\n${needs}`);
    });
  command
    .command("uninstall")
    .description("Take the gate off again")
    .addArgument(harnessArgument())
    .addHelpText("after", examples("hook uninstall claude"))
    .action((harness: Hooked, _options: object, self: Command) => {
      const file = setHook(harness, undefined);
      show(self, { file }, () => `There is no Colibri hook in ${plain(file)} now.`);
    });
}

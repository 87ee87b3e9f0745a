import type { Command } from "commander";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { show } from "../../output.ts";
import { integer, repeated } from "../../parsers.ts";

export function pane(command: Command): void {
  command.addHelpText("after", examples("pane read herdr:w1:p2", "pane open k3f9"));
  command
    .command("read <pane>")
    .description("Print the screen of an agent in herdr")
    .option("-n, --lines <count>", "how many of its last lines", integer)
    .addHelpText("after", examples("pane read herdr:w1:p2 -n 40"))
    .action(async (id: string, { lines }: { lines?: number }) =>
      show(command, await call(command, "pane.read", { id, lines }), ({ text }) => plainLines(text).trimEnd()),
    );
  command
    .command("send <pane> [text...]")
    .description("Type a line for an agent in herdr, and press Enter")
    .option("--key <name>", "press this in place of Enter, such as esc or ctrl+c (repeatable)", repeated)
    .addHelpText("after", examples('pane send herdr:w1:p2 "Yes, go ahead"', "pane send herdr:w1:p2 --key esc"))
    .action(async (id: string, words: string[], { key }: { key?: string[] }) =>
      show(
        command,
        await call(command, "pane.send", { id, text: words.join(" ") || undefined, keys: key }),
        () => "Sent.",
      ),
    );
  command
    .command("open <task>")
    .description("Show a task live in a pane of herdr")
    .addHelpText("after", examples("pane open k3f9"))
    .action(async (id: string) =>
      show(
        command,
        await call(command, "pane.open", { id }),
        ({ paneId }) => `It is in herdr's pane ${plain(paneId)}.`,
      ),
    );
  command
    .command("dismiss <task>")
    .description("Stop a failed task from asking for attention")
    .addHelpText("after", examples("pane dismiss k3f9"))
    .action(async (id: string) => show(command, await call(command, "pane.dismiss", { id }), () => "Dismissed."));
}

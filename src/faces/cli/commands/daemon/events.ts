import type { Command } from "commander";
import type { EventName, LoggedEvent } from "../../../../ground/protocol/events.ts";
import { plainJson } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { keepConnected } from "../../connect.ts";
import { dim, show } from "../../output.ts";
import { integer, repeated } from "../../parsers.ts";

export function events(command: Command): void {
  command
    .option("--after <seq>", "start after this event; 0 replays the whole log", integer)
    .option("--event <name>", "only events with this name (repeatable)", repeated)
    .addHelpText("after", examples("events --event task.changed", "events --after 0 --json"))
    .action(async (options: { after?: number; event?: EventName[] }) => {
      let { after } = options;
      const printEvent = (logged: LoggedEvent): void => {
        after = logged.seq;
        const stamp = `${logged.seq} ${new Date(logged.at).toISOString()}`;
        show(command, logged, () => `${dim(stamp)} ${logged.event} ${plainJson(logged.payload)}`);
      };
      const link = await keepConnected(command, async (client) => {
        const from = await client.subscribe({ after, events: options.event }, printEvent);
        after ??= from;
      });
      for (;;) await (await link.connected()).closed;
    });
}

import type { Command } from "commander";
import { PLATFORM, probeCapabilities, takeInventory } from "../../../../ground/host/inventory.ts";
import { hasCode } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call, socketOption } from "../../connect.ts";
import { fields } from "../../layout.ts";
import { dim, show } from "../../output.ts";

export function inventory(command: Command): void {
  command.addHelpText("after", examples("inventory", "inventory --json")).action(async () => {
    // With no daemon to ask, this process looks for itself.
    const found = await call(command, "inventory.get").catch(async (error: unknown) => {
      if (!hasCode(error, "UNAVAILABLE") || socketOption(command)) throw error;
      return { ...(await takeInventory(() => undefined)), capabilities: [...PLATFORM, ...probeCapabilities()].sort() };
    });
    show(command, found, ({ schema: _, ...shown }) =>
      fields(
        Object.entries(shown).map(([key, value]) => [key, value ? plain([value].flat().join(", ")) : dim("none")]),
      ),
    );
  });
}

export function metrics(command: Command): void {
  command.addHelpText("after", examples("metrics")).action(async () => {
    show(command, await call(command, "metrics.get"), ({ text }) => text.trimEnd());
  });
}

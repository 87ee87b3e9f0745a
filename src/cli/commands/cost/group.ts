import type { CommandGroup } from "../../command.ts";

export const costCommands: CommandGroup = {
  title: "Cost",
  commands: {},
};

import type { CommandGroup } from "../../command.ts";

export const setupCommands: CommandGroup = {
  title: "Setting up",
  commands: {},
};

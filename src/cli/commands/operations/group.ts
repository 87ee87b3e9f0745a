import type { CommandGroup } from "../../command.ts";

export const operationCommands: CommandGroup = {
  title: "Operations",
  commands: {},
};

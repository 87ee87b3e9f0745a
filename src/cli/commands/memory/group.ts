import type { CommandGroup } from "../../command.ts";

export const memoryCommands: CommandGroup = {
  title: "Memory",
  commands: {},
};

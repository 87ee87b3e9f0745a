import type { CommandGroup } from "../../command.ts";

export const studioCommands: CommandGroup = {
  title: "Editors",
  commands: {},
};

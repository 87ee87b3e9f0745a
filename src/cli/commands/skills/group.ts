import type { CommandGroup } from "../../command.ts";

export const skillCommands: CommandGroup = {
  title: "Skills",
  commands: {},
};

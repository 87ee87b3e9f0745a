import type { CommandGroup } from "../../command.ts";

export const scheduleCommands: CommandGroup = {
  title: "Schedules",
  commands: {},
};

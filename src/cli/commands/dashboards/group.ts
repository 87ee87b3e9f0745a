import type { CommandGroup } from "../../command.ts";

export const dashboardCommands: CommandGroup = {
  title: "Dashboards",
  commands: {},
};

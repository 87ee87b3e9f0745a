import type { CommandGroup } from "../../command.ts";

export const dashboardCommands: CommandGroup = {
  title: "Dashboards",
  commands: {
    tui: ["Watch and steer everything in the terminal", async () => (await import("./tui.ts")).tui],
  },
};

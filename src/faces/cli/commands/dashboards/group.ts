import type { CommandGroup } from "../../command.ts";

export const dashboardCommands: CommandGroup = {
  title: "Dashboards",
  commands: {
    tui: ["Watch and steer everything in the terminal", async () => (await import("./tui.ts")).tui],
    web: ["Open the dashboard in a browser", async () => (await import("./web.ts")).web],
  },
};

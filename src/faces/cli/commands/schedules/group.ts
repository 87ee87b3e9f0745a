import type { CommandGroup } from "../../command.ts";

export const scheduleCommands: CommandGroup = {
  title: "Schedules",
  commands: {
    schedule: ["Run tasks by cron, at an interval or later", async () => (await import("./schedule.ts")).schedule],
  },
};

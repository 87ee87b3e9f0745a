import type { CommandGroup } from "../../command.ts";

export const costCommands: CommandGroup = {
  title: "Cost",
  commands: {
    cost: ["Show what was spent", async () => (await import("./cost.ts")).cost],
    scoreboard: [
      "Show what each agent landed, and at what cost",
      async () => (await import("./scoreboard.ts")).scoreboard,
    ],
    "set-budget": ["Change a task's budget", async () => (await import("./steer.ts")).setBudget],
    "set-cost-mode": ["Change the cost mode", async () => (await import("./steer.ts")).setCostMode],
    "resume-provider": ["Try a paused provider now", async () => (await import("./steer.ts")).resumeProvider],
  },
};

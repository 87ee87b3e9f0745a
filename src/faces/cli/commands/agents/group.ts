import type { CommandGroup } from "../../command.ts";

export const agentCommands: CommandGroup = {
  title: "Agents",
  commands: {
    snapshot: ["Show every agent at work, and who needs you", async () => (await import("./panes.ts")).snapshot],
    session: ["Summarise what one agent did", async () => (await import("./panes.ts")).session],
    pane: ["Read and answer agents in herdr, or show a task there", async () => (await import("./pane.ts")).pane],
    "spawn-agent": ["Start a long-lived agent to send replies to", async () => (await import("./spawn.ts")).spawnAgent],
    "stop-agent": ["End a long-lived agent and save its work", async () => (await import("./spawn.ts")).stopAgent],
  },
};

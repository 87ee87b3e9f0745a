import type { CommandGroup } from "../../command.ts";

export const studioCommands: CommandGroup = {
  title: "Editors",
  commands: {
    studio: ["Start the daemon, set Zed up and open it", async () => (await import("./studio.ts")).studio],
    setup: ["Add Colibri to an editor's settings", async () => (await import("./setup.ts")).setup],
    mcp: ["Serve MCP to an editor's assistant", async () => (await import("./mcp.ts")).mcp],
    acp: ["Be an agent in an editor's agent panel", async () => (await import("./acp.ts")).acp],
    "submit-selection": [
      "Submit a task about the selection; for Zed's tasks",
      async () => (await import("./submit-selection.ts")).submitSelection,
    ],
  },
};

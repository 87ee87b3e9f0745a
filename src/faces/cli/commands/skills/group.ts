import type { CommandGroup } from "../../command.ts";

export const skillCommands: CommandGroup = {
  title: "Skills and tools",
  commands: {
    skills: ["List, search and read skills", async () => (await import("./skills.ts")).skills],
    "external-mcp": [
      "List and call the tools of external MCP servers",
      async () => (await import("./external-mcp.ts")).externalMcp,
    ],
  },
};

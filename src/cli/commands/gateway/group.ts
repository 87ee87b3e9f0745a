import type { CommandGroup } from "../../command.ts";

export const gatewayCommands: CommandGroup = {
  title: "Gateway and nodes",
  commands: {
    gateway: ["Run the gateway, and manage its tokens", async () => (await import("./gateway.ts")).gateway],
  },
};

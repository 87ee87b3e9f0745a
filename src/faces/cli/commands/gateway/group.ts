import type { CommandGroup } from "../../command.ts";

export const gatewayCommands: CommandGroup = {
  title: "Gateway and nodes",
  commands: {
    gateway: ["Run the gateway, and manage its tokens", async () => (await import("./gateway.ts")).gateway],
    node: ["Offer this machine to a gateway", async () => (await import("./node.ts")).node],
    nodes: ["Pair nodes, and run commands on them", async () => (await import("./nodes.ts")).nodes],
    canvas: ["Drive the browser on a node", async () => (await import("./canvas.ts")).canvas],
  },
};

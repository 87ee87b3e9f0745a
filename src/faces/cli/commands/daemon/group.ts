import type { CommandGroup } from "../../command.ts";

export const daemonCommands: CommandGroup = {
  title: "Daemon",
  commands: {
    daemon: ["Run the daemon in the foreground", async () => (await import("./daemon.ts")).daemon],
    start: ["Start the daemon in the background", async () => (await import("./start.ts")).start],
    stop: ["Stop the daemon; agents carry on", async () => (await import("./stop.ts")).stop],
    status: ["Show the daemon, its agents and its tasks", async () => (await import("./status.ts")).status],
    events: ["Print events as they happen", async () => (await import("./events.ts")).events],
    audit: ["Check the event log", async () => (await import("./audit.ts")).audit],
    call: ["Call any method, or list them", async () => (await import("./call.ts")).callMethod],
  },
};

import type { Case } from "../scene.ts";

export const daemonCases: Record<string, Case> = {
  async connections(on) {
    const client = await on.colibri.connect();
    await on.call("connection.narrow", { scopes: ["read"] }, client);
    await on.call("events.subscribe", {}, client);
    client.close();
    await on.firstOutput("events --after 0", []);
  },

  async "starting and stopping"(on) {
    const { colibri } = on;
    await on.call("daemon.stop");
    await colibri.daemon.exited;
    await on.cli("start");
    await on.cli("stop");
    await on.time("colibri daemon until it is ready", () => colibri.start());
  },
};

import type { Sandbox } from "./sandbox.ts";

/** No confinement at all: only a private workspace, home and environment. */
export const none: Sandbox = {
  name: "none",
  sharesNetwork: true,
  containsProcesses: false,
  probe: async () => undefined,
  view: (host) => host,
  wrap: (argv) => argv,
};

import { join } from "node:path";
import { scratch } from "../../../test/support/scratch.ts";
import type { Case } from "../scene.ts";

// Each of these writes to a scratch directory, and none to this machine's own.

const initialize = (params: object): string =>
  `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`;

export const setupCases: Record<string, Case> = {
  async "first steps"(on) {
    await on.cli("init", { cwd: on.repo, env: { COLIBRI_HOME: scratch() } });
    await on.cli("doctor --repo shop");
    await on.cli("demo");
  },

  async installing(on) {
    const root = scratch();
    for (const verb of ["print", "install", "uninstall"])
      await on.cli(`service ${verb} --manager systemd --root`, root);
    await on.cli("install-cli --dir", root);
    for (const verb of ["install", "uninstall"]) await on.cli(`hook ${verb} claude`, { env: { HOME: root } });
  },

  async editors(on) {
    const home = scratch({ "bin/zed": "#!/bin/sh\n" });
    const env = { HOME: home, PATH: `${join(home, "bin")}:${process.env.PATH}`, DISPLAY: "none" };
    await on.cli("setup zed", { env });
    await on.cli("studio", on.repo, { env });
    const clientInfo = { name: "bench", version: "1" };
    await on.firstOutput("mcp", [], {
      stdin: initialize({ protocolVersion: "2025-11-25", capabilities: {}, clientInfo }),
    });
    await on.firstOutput("acp", [], { stdin: initialize({ protocolVersion: 1, clientCapabilities: {} }) });
    const selection = { ZED_FILE: join(on.repo, "README.md"), ZED_ROW: "1", ZED_SELECTED_TEXT: "hello" };
    await on.cli("submit-selection --title Explain --agent busy", { env: selection });
  },
};

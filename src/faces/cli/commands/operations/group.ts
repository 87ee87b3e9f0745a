import type { CommandGroup } from "../../command.ts";

export const operationCommands: CommandGroup = {
  title: "Operations",
  commands: {
    report: ["Show what finished, failed or waits for you", async () => (await import("./report.ts")).report],
    land: ["Put finished tasks' work on your branch", async () => (await import("./land.ts")).land],
    pulls: ["List the pull requests that Colibri follows", async () => (await import("./pulls.ts")).pulls],
    notify: ["Try the places that notices go to", async () => (await import("./notify.ts")).notify],
    gc: ["Remove old workspaces and logs", async () => (await import("./gc.ts")).gc],
    backup: ["Write the ledger, saved work and settings to a file", async () => (await import("./backup.ts")).backup],
    restore: ["Bring a backup back", async () => (await import("./restore.ts")).restore],
    service: ["Run the daemon as a service", async () => (await import("./service/service.ts")).service],
    "install-cli": ["Link this program into /usr/local/bin", async () => (await import("./install-cli.ts")).installCli],
    inventory: ["Show this machine's runtimes and capabilities", async () => (await import("./host.ts")).inventory],
    metrics: ["Print metrics in the Prometheus format", async () => (await import("./host.ts")).metrics],
  },
};

import type { CommandGroup } from "../../command.ts";

export const policyCommands: CommandGroup = {
  title: "Policy",
  commands: {
    gate: ["Try a call or a policy against the gate", async () => (await import("./gate.ts")).gate],
    "jail-program": [
      "Print the program that makes FreeBSD jails",
      async () => (await import("./jail-program.ts")).printJailProgram,
    ],
  },
};

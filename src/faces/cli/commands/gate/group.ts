import type { CommandGroup } from "../../command.ts";

export const gateCommands: CommandGroup = {
  title: "Approvals",
  commands: {
    approvals: ["List what waits for your answer, by effect", async () => (await import("./approvals.ts")).approvals],
    approve: ["Approve calls, once or as a grant", async () => (await import("./decide.ts")).approve],
    deny: ["Deny calls, and tell the agent why", async () => (await import("./decide.ts")).deny],
    grants: ["List or revoke grants", async () => (await import("./grants.ts")).grants],
    decisions: ["List the gate's decisions, newest first", async () => (await import("./decisions.ts")).decisions],
    "run-routine": [
      "Run a routine from the config, or list them",
      async () => (await import("./routine.ts")).runRoutine,
    ],
  },
};

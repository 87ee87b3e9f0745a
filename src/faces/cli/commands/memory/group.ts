import type { CommandGroup } from "../../command.ts";

export const memoryCommands: CommandGroup = {
  title: "Memory",
  commands: {
    memory: [
      "Remember, recall, forget and improve what agents share",
      async () => (await import("./memory.ts")).memory,
    ],
  },
};

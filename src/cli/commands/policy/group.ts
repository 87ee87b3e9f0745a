import type { CommandGroup } from "../../command.ts";

export const policyCommands: CommandGroup = {
  title: "Policy",
  commands: {},
};

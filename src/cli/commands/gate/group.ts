import type { CommandGroup } from "../../command.ts";

export const gateCommands: CommandGroup = {
  title: "Approvals",
  commands: {},
};

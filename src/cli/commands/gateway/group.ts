import type { CommandGroup } from "../../command.ts";

export const gatewayCommands: CommandGroup = {
  title: "Gateway and nodes",
  commands: {},
};

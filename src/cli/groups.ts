import type { CommandGroup } from "./command.ts";
import { agentCommands } from "./commands/agents/group.ts";
import { daemonCommands } from "./commands/daemon/group.ts";
import { setupCommands } from "./commands/setup/group.ts";
import { taskCommands } from "./commands/tasks/group.ts";

export const GROUPS: CommandGroup[] = [setupCommands, daemonCommands, taskCommands, agentCommands];

import type { CommandGroup } from "./command.ts";
import { agentCommands } from "./commands/agents/group.ts";
import { costCommands } from "./commands/cost/group.ts";
import { daemonCommands } from "./commands/daemon/group.ts";
import { dashboardCommands } from "./commands/dashboards/group.ts";
import { gateCommands } from "./commands/gate/group.ts";
import { gatewayCommands } from "./commands/gateway/group.ts";
import { memoryCommands } from "./commands/memory/group.ts";
import { operationCommands } from "./commands/operations/group.ts";
import { policyCommands } from "./commands/policy/group.ts";
import { scheduleCommands } from "./commands/schedules/group.ts";
import { setupCommands } from "./commands/setup/group.ts";
import { skillCommands } from "./commands/skills/group.ts";
import { studioCommands } from "./commands/studio/group.ts";
import { taskCommands } from "./commands/tasks/group.ts";

/** The commands that `--help` leads with, in the order of a day. */
export const DAILY: string[] = "init start intake-task tui web report show diff reply accept reject land".split(" ");

export const GROUPS: CommandGroup[] = [
  setupCommands,
  daemonCommands,
  taskCommands,
  agentCommands,
  gateCommands,
  policyCommands,
  costCommands,
  scheduleCommands,
  operationCommands,
  memoryCommands,
  gatewayCommands,
  skillCommands,
  studioCommands,
  dashboardCommands,
];

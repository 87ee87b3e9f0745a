import type { Command } from "commander";
import type { Status } from "../../../../ground/protocol/methods/system.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatDuration } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { fields, table } from "../../layout.ts";
import { red, show, yellow } from "../../output.ts";
import { costFields } from "../cost/status-fields.ts";
import { gateFields } from "../gate/status-fields.ts";
import { gatewayFields } from "../gateway/status-fields.ts";
import { memoryFields } from "../memory/status-fields.ts";
import { policyFields } from "../policy/status-fields.ts";
import { pauseFields } from "../tasks/status-fields.ts";

function agentTable(status: Status): string {
  if (status.agents.length === 0) return "No agent is configured. Run: colibri init";
  const rows = status.agents.map(({ name, harness, running, capabilities }) => {
    const { model = "", control = "" } = status.agentSetups[name] ?? {};
    return [name, harness, model, control, String(running), capabilities.join(", ")].map(plain);
  });
  return table(["AGENT", "HARNESS", "MODEL", "CONTROL", "RUNNING", "CAPABILITIES"], rows);
}

function render(status: Status): string {
  const { sandbox, problem } = status.confinement;
  const counts = Object.entries(status.tasks).filter(([, count]) => count > 0);
  const summary = fields([
    [
      "Daemon",
      `${status.version}, pid ${status.pid}, up ${formatDuration(status.uptimeMs)} on ${plain(status.host.name)}`,
    ],
    ["Config", plain(status.paths.config)],
    ["", status.configProblem && red(`Not in force: ${plain(status.configProblem)}`)],
    ["State", plain(status.paths.state)],
    [
      "Sandbox",
      sandbox === "none" ? yellow(`none. ${plain(problem ?? "It is switched off in the config.")}`) : sandbox,
    ],
    ...policyFields(status),
    ...gateFields(status),
    ...costFields(status),
    ...gatewayFields(status),
    ...memoryFields(status),
    ...pauseFields(status),
    ["Running", `${status.sessions} of ${status.maxRunning}`],
    ["Tasks", counts.map(([name, count]) => `${count} ${name}`).join(", ") || "none yet"],
  ]);
  return `${summary}\n\n${agentTable(status)}`;
}

export function status(command: Command): void {
  command
    .addHelpText("after", examples("status", "status --json"))
    .action(async () => show(command, await call(command, "status"), render));
}

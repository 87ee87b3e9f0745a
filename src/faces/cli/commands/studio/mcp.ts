import type { Command } from "commander";
import { readGuards } from "../../../mcp/guards.ts";
import { examples } from "../../command.ts";
import { connect } from "../../connect.ts";

const GUARDS_HELP = `
It only reads, unless its environment has:
  COLIBRI_MCP_WRITE=1            submit, answer, cancel and schedule tasks; change memory and the cost mode
  COLIBRI_MCP_SPAWN=1            start and stop the agents whose programs are on the allowlist
  COLIBRI_MCP_SPAWN_ALLOWLIST    those programs, as absolute paths joined by commas
  COLIBRI_MCP_EXTERNAL_CALL=1    with COLIBRI_MCP_WRITE=1, call the tools of external MCP servers`;

export function mcp(command: Command): void {
  command.addHelpText("after", `${GUARDS_HELP}\n${examples("mcp", "setup cursor --write")}`).action(async () => {
    const guards = readGuards(process.env);
    await (await import("../../../mcp/bridge.ts")).serveBridge(() => connect(command), guards);
  });
}

import { agentNamed, needsOf } from "../../../ground/config/agent-named.ts";
import { VERSION } from "../../../ground/host/self.ts";
import type { RemotePlace } from "../../../ground/protocol/attempt-spec.ts";
import { NOMAD } from "../../../ground/protocol/away.ts";
import { type PairedNode, RUN_TASKS } from "../../../ground/protocol/methods/nodes.ts";
import type { Lane } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import type { Nodes } from "../nodes/nodes.ts";

function whyNot({
  name,
  id,
  connected,
  commands,
  unapproved,
  version,
  running,
  maxRunning,
}: PairedNode): Why | undefined {
  const lack = (detail: string): Why => ({ reason: "no_agent", detail: `Node ${name} ${detail}` });
  if (unapproved.includes(RUN_TASKS)) return lack(`waits for approval to take tasks: colibri nodes approve ${id}`);
  if (!commands.includes(RUN_TASKS))
    return lack("takes no tasks. Its owner can change that: colibri node --allow-tasks");
  if (!connected) return lack("is not connected.");
  if (version !== VERSION) return lack(`runs Colibri ${version}, and the gateway ${VERSION}.`);
  return running < maxRunning
    ? undefined
    : { reason: "capacity", detail: `Node ${name} is at its limit of ${maxRunning}.` };
}

/**
 * Where a lane's next task would run with an agent that cannot run it here, or why it must wait. It gives undefined
 * when no other machine has what the lane needs.
 */
export function choosePlace(nodes: Nodes, lane: Lane, agent: string): RemotePlace | Why | undefined {
  const config = nodes.tasks.config.current;
  const placement = agentNamed(config, agent)?.placement;
  const needs = needsOf(config, lane, agent);
  const hasAll = ({ capabilities }: { capabilities: string[] }): boolean =>
    needs.every((need) => capabilities.includes(need));
  const at = (id: string, name: string): RemotePlace => ({ id, name, needs, leaseMs: config.gateway.lease });
  if (placement === "local") return undefined;
  if (placement === NOMAD) {
    if (!hasAll(config.nomad)) return undefined;
    const detail = `Agent ${agent} runs on Nomad, which needs the gateway. Set gateway.mode = "local".`;
    return nodes.gateway.listening ? at(NOMAD, "Nomad") : { reason: "no_agent", detail };
  }
  const paired = nodes.all();
  const named = needs.find((need) => need.startsWith("node:"))?.slice("node:".length);
  if (named !== undefined && !paired.some(({ name }) => name === named)) {
    return { reason: "no_agent", detail: `There is no node ${named}. See: colibri nodes list` };
  }
  const able = paired.filter(hasAll).sort((a, b) => a.running / a.maxRunning - b.running / b.maxRunning);
  const free = able.find((node) => !whyNot(node));
  if (free) return at(free.id, free.name);
  const obstacles = able.map(whyNot);
  return obstacles.find((why) => why?.reason === "capacity") ?? obstacles[0];
}

import { agentNamed, needsOf } from "../../ground/config/agent-named.ts";
import { repoConfig } from "../../ground/config/repo-config.ts";
import type { Config } from "../../ground/config/schema.ts";
import { currentLoad, slotsUsed } from "../tasks/attempt-row.ts";
import { type Lane, nextLane } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** The agent that plain commands are recorded under. */
const COMMAND_AGENT = "command";

/** Whether a reason for waiting is that a provider is paused. */
export const isPause = (reason: string | null): boolean => reason === "quota" || reason === "outage";

const UNCLAIMED: Why = { reason: "unclaimed", detail: "On the board until a worker claims it." };

type Route = { agent: string } | Why;

/**
 * Picks the least busy agent that has all of a lane's capabilities and is free to start, or says why there is none.
 * An agent whose provider is paused passes its turn to its fallback.
 */
export function route(tasks: Tasks, lane: Lane, load: Map<string, number>): Route {
  const config = tasks.config.current;
  const candidates = new Set(capableAgents(tasks, lane).sort((a, b) => (load.get(a) ?? 0) - (load.get(b) ?? 0)));
  let why: Why | undefined;
  for (const agent of candidates) {
    const held = tasks.lifecycle.holds(lane, agent) ?? lacksSlot(config, agent, load);
    if (!held) return { agent };
    why ??= held;
    const fallback = isPause(held.reason) && agentNamed(config, agent)?.fallback;
    if (fallback) for (const other of capableAgents(tasks, { ...lane, agent: fallback })) candidates.add(other);
  }
  return why ?? { reason: "no_agent", detail: missingAgent(tasks, lane) };
}

/** Worked out when asked, so that a change of config or load needs no write to each queued task. */
export function whyQueued(tasks: Tasks, lane: Lane): Why | undefined {
  if (lane.by === "worker") return UNCLAIMED;
  const routed = route(tasks, nextLane(lane), currentLoad(tasks.ledger));
  return "reason" in routed ? routed : undefined;
}

function wantedAgent(tasks: Tasks, lane: Lane): string | undefined {
  if (lane.by === "command") return lane.agent ?? COMMAND_AGENT;
  return lane.agent ?? repoConfig(tasks.config.current, lane.repo)?.agent;
}

export function capableAgents(tasks: Tasks, lane: Lane): string[] {
  const config = tasks.config.current;
  const wanted = wantedAgent(tasks, lane);
  return (wanted === undefined ? Object.keys(config.agents) : [wanted]).filter((name) => {
    const agent = agentNamed(config, name);
    if (!agent && lane.by !== "command") return false;
    return canRunHere(tasks, lane, name) || tasks.lifecycle.runsElsewhere(lane, name);
  });
}

export function canRunHere({ config, hostCapabilities }: Tasks, lane: Lane, agent: string): boolean {
  const placement = agentNamed(config.current, agent)?.placement;
  if (placement === "node" || placement === "nomad") return false;
  return needsOf(config.current, lane, agent).every((need) => hostCapabilities.has(need));
}

export function lacksSlot(config: Config, agent: string, load: Map<string, number>): Why | undefined {
  if (slotsUsed(load) >= config.max_running) {
    return { reason: "capacity", detail: `All ${config.max_running} slots are in use (max_running).` };
  }
  const limit = agentNamed(config, agent)?.max_running ?? Infinity;
  if ((load.get(agent) ?? 0) < limit) return undefined;
  return { reason: "capacity", detail: `Agent ${agent} is at its limit of ${limit} (agents.${agent}.max_running).` };
}

function missingAgent(tasks: Tasks, lane: Lane): string {
  const wanted = wantedAgent(tasks, lane);
  const needs = lane.capabilities.join(", ");
  if (wanted === COMMAND_AGENT) return `This machine does not have all of: ${needs}.`;
  if (wanted !== undefined && !agentNamed(tasks.config.current, wanted)) return `Agent ${wanted} is not configured.`;
  if (wanted !== undefined && needs === "") return `Agent ${wanted} runs on nodes, and none is paired.`;
  if (wanted !== undefined) return `Agent ${wanted} does not have all of: ${needs}.`;
  if (Object.keys(tasks.config.current.agents).length > 0 && needs === "")
    return "Every agent runs on nodes, and none is paired.";
  if (needs === "") return "No agent is configured. Run: colibri init";
  return `No agent has all of: ${needs}. Add them to an agent's capabilities in ${tasks.paths.config}.`;
}

import { ColibriError } from "../protocol/errors.ts";
import type { Config } from "./schema.ts";
import { Agent } from "./sections/agents.ts";

/** Available by name with no config. It gets no task that did not ask for it, since it only follows scripts. */
const TEST_AGENT = Agent.parse({ harness: "test" });

export function agentNamed(config: Config, name: string): Agent | undefined {
  if (Object.hasOwn(config.agents, name)) return config.agents[name];
  return name === "test" ? TEST_AGENT : undefined;
}

export function requireAgent(config: Config, name: string): void {
  if (agentNamed(config, name)) return;
  const known = Object.keys(config.agents).join(", ") || "none; run `colibri init`";
  throw new ColibriError("NOT_FOUND", `There is no agent named ${name}. Configured agents: ${known}.`);
}

/** The capabilities of a lane that its agent does not bring, and the machine must. */
export function needsOf(config: Config, { capabilities }: { capabilities: string[] }, agent: string): string[] {
  return capabilities.filter((need) => !agentNamed(config, agent)?.capabilities.includes(need));
}

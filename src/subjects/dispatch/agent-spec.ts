import type { Config } from "../../ground/config/schema.ts";
import type { Agent } from "../../ground/config/sections/agents.ts";
import type { AgentSpec, ProviderSpec } from "../../ground/protocol/agent-spec.ts";
import { requestOf, type TaskRow } from "../tasks/row.ts";
import { agentNamed } from "./routing.ts";

export function describeProvider(config: Config, name: string | undefined): ProviderSpec | undefined {
  const provider = name !== undefined && Object.hasOwn(config.providers, name) && config.providers[name];
  if (!provider) return undefined;
  const { api, base_url, api_key_env, subscription, hosted_tools } = provider;
  return { name, api, baseUrl: base_url, apiKeyEnv: api_key_env, subscription, hostedTools: hosted_tools };
}

export function describeAgent(config: Config, task: TaskRow, name: string): AgentSpec {
  const request = requestOf(task);
  const agent = agentNamed(config, name);
  if (request.command || !agent) return { name, harness: "command", command: request.command };
  return {
    name,
    harness: agent.harness,
    command: agent.command,
    model: request.model ?? agent.model,
    maxOutputTokens: agent.max_output_tokens,
    provider: describeProvider(config, request.provider ?? agent.provider),
  };
}

/** What holds an agent, in the operator's words. An ACP agent asks the gate only when it chooses to. */
export function controlOf(config: Config, { harness, provider, sandbox = config.sandbox }: Agent): string {
  if (harness !== "acp") return sandbox === "none" ? "gated, no sandbox" : "gated";
  return `${sandbox === "none" ? "none" : "sandbox only"}${provider === undefined ? ", unmetered" : ""}`;
}

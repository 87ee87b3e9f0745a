import { agentNamed } from "../../ground/config/agent-named.ts";
import { repoConfig } from "../../ground/config/repo-config.ts";
import type { Config } from "../../ground/config/schema.ts";
import type { Agent } from "../../ground/config/sections/agents.ts";
import type { AgentSpec, ProviderSpec } from "../../ground/protocol/agent-spec.ts";
import { laneOf, requestOf, type TaskRow } from "../tasks/row.ts";

/** What Claude Code would use for its cheap calls by itself. */
const HAIKU = "claude-haiku-4-5";

export function describeProvider(config: Config, name: string | undefined): ProviderSpec | undefined {
  const provider = name !== undefined && Object.hasOwn(config.providers, name) && config.providers[name];
  if (!provider) return undefined;
  const { api, base_url, api_key_env, subscription, hosted_tools } = provider;
  return { name, api, baseUrl: base_url, apiKeyEnv: api_key_env, subscription, hostedTools: hosted_tools };
}

export function describeAgent(config: Config, task: TaskRow, name: string, request = requestOf(task)): AgentSpec {
  const agent = agentNamed(config, name);
  if (request.command || !agent) return { name, harness: "command", command: request.command };
  const repo = repoConfig(config, laneOf(task).repo, request.directory ?? "");
  const provider = describeProvider(config, request.provider ?? agent.provider);
  const isOnAnthropic = agent.harness === "claude" && URL.parse(provider?.baseUrl ?? "")?.host === "api.anthropic.com";
  return {
    name,
    harness: agent.harness,
    command: agent.command,
    model: request.model ?? agent.model,
    maxOutputTokens: agent.max_output_tokens,
    provider,
    sideModels: agent.side_models ?? (isOnAnthropic ? [HAIKU] : undefined),
    effort: agent.effort,
    contextWindow: agent.context_window,
    instructions:
      [config.instructions, repo?.instructions, agent.instructions].filter(Boolean).join("\n\n") || undefined,
    trust: repo?.trust,
    backgroundWaitMs: agent.background_wait,
  };
}

/** What holds an agent, in the operator's words. An ACP agent asks the gate only when it chooses to. */
export function controlOf(config: Config, { harness, provider, sandbox = config.sandbox }: Agent): string {
  if (harness !== "acp") return sandbox === "none" ? "gated, no sandbox" : "gated";
  return `${sandbox === "none" ? "none" : "sandbox only"}${provider === undefined ? ", unmetered" : ""}`;
}

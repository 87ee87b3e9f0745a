import type { Config } from "../config/schema.ts";
import type { AgentSpec } from "../protocol/agent-spec.ts";
import { agentNamed } from "./routing.ts";
import { requestOf, type TaskRow } from "./row.ts";

export function describeAgent(config: Config, task: TaskRow, name: string): AgentSpec {
  const request = requestOf(task);
  const agent = agentNamed(config, name);
  if (request.command || !agent) return { name, harness: "command", command: request.command };
  const providerName = request.provider ?? agent.provider ?? "";
  const provider = config.providers[providerName];
  return {
    name,
    harness: agent.harness,
    command: agent.command,
    model: request.model ?? agent.model,
    provider: provider && {
      name: providerName,
      api: provider.api,
      baseUrl: provider.base_url,
      apiKeyEnv: provider.api_key_env,
    },
  };
}

import { agentNamed } from "../../../ground/config/agent-named.ts";
import { repoConfig } from "../../../ground/config/repo-config.ts";
import type { Config } from "../../../ground/config/schema.ts";

/** Who asks, as policy sees it. */
export interface Asker {
  agent?: string;
  task?: string;
  node?: string;
  /** The checkout's real path, which grants are bound to. */
  repo?: string;
  /** Its name under `[repos]`, which rules know it by. */
  repoName?: string;
  capabilities?: string[];
}

/** Adds what the config says of the agent and the repository. */
export function identify(config: Config, { agent, task, node, repo }: Asker): Asker {
  const capabilities = agent === undefined ? undefined : agentNamed(config, agent)?.capabilities;
  return { agent, task, node, repo, repoName: repoConfig(config, repo)?.name, capabilities };
}

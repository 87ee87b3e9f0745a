import { z } from "zod";
import { Argv, Duration, Environment, HostPath, VariableName } from "../values.ts";

export const Provider = z.strictObject({
  api: z.enum(["openai-chat", "openai-responses", "anthropic-messages"]).describe("The wire format it speaks"),
  base_url: z.url({ protocol: /^https?$/ }).describe("Where the meter sends calls"),
  api_key_env: VariableName.optional().describe("The variable in the daemon's environment that holds the key"),
  subscription: z
    .boolean()
    .default(false)
    .describe(
      "The key is a token from `claude setup-token` or a Codex access token, whose use counts against token budgets; a Claude plan's extra usage counts as money",
    ),
  hosted_tools: z
    .boolean()
    .default(false)
    .describe("Allow tools that run at the provider, such as web search. Neither the gate nor a cap covers them"),
});
export type Provider = z.output<typeof Provider>;

const EFFORTS = ["minimal", "low", "medium", "high", "xhigh", "max"] as const;

const Model = z.string().min(1).optional();

export const Agent = z.strictObject({
  harness: z.enum(["pi", "claude", "codex", "zot", "acp", "test"]).describe("The kind of program it is"),
  command: Argv.optional().describe("The program and its arguments; found on PATH otherwise"),
  provider: z.string().optional().describe("A name under [providers]"),
  model: Model.describe("The model it uses"),
  models: z
    .strictObject({ fast: Model, smart: Model, max: Model })
    .default({})
    .describe("The model it uses in a cost mode, in place of `model`"),
  side_models: z
    .array(z.string().min(1))
    .optional()
    .describe(
      "Further models that its harness may use for side calls and subagents; a Haiku for Claude Code on Anthropic's API",
    ),
  effort: z.enum(EFFORTS).optional().describe("How hard its model reasons; the harness's own choice by default"),
  context_window: z
    .int()
    .positive()
    .optional()
    .describe("The tokens that its model can take in, if pi or Codex does not know the model"),
  instructions: z.string().optional().describe("Standing instructions for this agent"),
  background_wait: Duration.prefault("5m").describe(
    "How long Claude Code's background commands are waited for, before it is asked whether it still needs them",
  ),
  max_output_tokens: z.int().min(2048).optional().describe("The most output of one model call; 32000 by default"),
  fallback: z.string().optional().describe("The agent that takes its tasks while its provider is paused"),
  escalate: z.string().optional().describe("The agent that takes a task over when this one's work does not pass"),
  capabilities: z
    .array(z.string())
    .default([])
    .describe(
      "Labels for routing. The agent takes a task only if it, or its machine, has every label that the task asks for",
    ),
  placement: z
    .enum(["auto", "local", "node", "nomad"])
    .default("auto")
    .describe("Where it runs. `auto` is this machine, or a node for a task that needs what only a node has"),
  max_running: z.int().positive().optional().describe("How many attempts it may run at once"),
  timeout: Duration.optional().describe("The deadline of each of its attempts"),
  sandbox: z.enum(["auto", "none"]).optional().describe("Overrides the top-level setting"),
  env: Environment.default({}).describe("Variables to set in its sandbox"),
  mounts: z.array(HostPath).default([]).describe("Host paths to show in its sandbox, read-only"),
});
export type Agent = z.output<typeof Agent>;

export const agentSections = {
  instructions: z.string().optional().describe("Standing instructions for every agent"),
  providers: z.record(z.string(), Provider).default({}),
  agents: z.record(z.string(), Agent).default({}),
};

/** The harnesses that do not speak every API. */
export const APIS_OF: Partial<Record<string, Provider["api"][]>> = {
  claude: ["anthropic-messages"],
  codex: ["openai-responses"],
  zot: ["openai-chat", "anthropic-messages"],
};

interface Sections {
  providers: Record<string, Provider>;
  agents: Record<string, Agent>;
  repos: object;
  budget: { agents: object; repos: object };
}

/** The chain of `escalate` from an agent, if it comes back to that agent. */
function cycleFrom(agents: Sections["agents"], first: string): string[] | undefined {
  const chain = new Set([first]);
  for (const name of chain) {
    const next = agents[name]?.escalate;
    if (next === first) return [...chain, first];
    if (next !== undefined) chain.add(next);
  }
  return undefined;
}

function faultOf({ providers, agents }: Sections, name: string, agent: Agent): [key: string, message: string] | false {
  const { harness, fallback } = agent;
  if (fallback !== undefined && (fallback === name || !Object.hasOwn(agents, fallback))) {
    return ["fallback", "expected the name of another agent"];
  }
  if (agent.escalate !== undefined && !Object.hasOwn(agents, agent.escalate)) {
    return ["escalate", "expected the name of another agent"];
  }
  const cycle = cycleFrom(agents, name);
  if (cycle) return ["escalate", `expected a chain that ends, and this is a cycle: ${cycle.join(" > ")}`];
  if (agent.effort && (harness === "acp" || (harness === "claude" && agent.effort === "minimal"))) {
    return ["effort", harness === "acp" ? "expected none, since ACP has no such setting" : "expected low or above"];
  }
  if (harness === "acp" && !agent.command) return ["command", "expected the program that speaks ACP"];
  if (agent.provider === undefined && (harness === "test" || harness === "acp")) return false;
  const provider = Object.hasOwn(providers, agent.provider ?? "") && providers[agent.provider ?? ""];
  if (!provider) {
    const known = Object.keys(providers).join(", ") || "there are none yet";
    return ["provider", `expected a name under [providers] (${known})`];
  }
  const apis = APIS_OF[harness];
  if (apis && !apis.includes(provider.api)) {
    return ["provider", `expected a provider whose api is ${apis.join(" or ")}, as ${harness} speaks no other`];
  }
  if (provider.subscription && harness !== "claude" && harness !== "codex") {
    return ["provider", "expected a provider with an API key: a subscription is for the claude or codex harness"];
  }
  return !agent.model && ["model", "expected the name of a model"];
}

/** Faults that span sections, each as the path of its key and what was expected. */
export function agentFaults(config: Sections): { path: string[]; message: string }[] {
  const ofAgents = Object.entries(config.agents).flatMap(([name, agent]) => {
    const fault = faultOf(config, name, agent);
    return fault ? [{ path: ["agents", name, fault[0]], message: fault[1] }] : [];
  });
  // A cap under a mistyped name would hold nothing back.
  const ofCaps = (["agents", "repos"] as const).flatMap((section) =>
    Object.keys(config.budget[section])
      .filter((name) => !Object.hasOwn(config[section], name))
      .map((name) => ({ path: ["budget", section, name], message: `expected a name under [${section}]` })),
  );
  return [...ofAgents, ...ofCaps];
}

import { z } from "zod";
import { Argv, Duration, Environment, HostPath, VariableName } from "../values.ts";

export const Provider = z.strictObject({
  api: z.enum(["openai-chat", "openai-responses", "anthropic-messages"]).describe("The wire format it speaks"),
  base_url: z.url({ protocol: /^https?$/ }).describe("Where the meter sends calls"),
  api_key_env: VariableName.optional().describe("The variable in the daemon's environment that holds the key"),
});
export type Provider = z.output<typeof Provider>;

export const Agent = z.strictObject({
  harness: z.enum(["pi", "test"]).describe("The kind of program it is"),
  command: Argv.optional().describe("The program and its arguments; found on PATH otherwise"),
  provider: z.string().optional().describe("A name under [providers]"),
  model: z.string().min(1).optional().describe("The model it uses"),
  capabilities: z.array(z.string()).default([]).describe("It gets only tasks whose capabilities are all among these"),
  max_running: z.int().positive().optional().describe("How many attempts it may run at once"),
  timeout: Duration.optional().describe("The deadline of each of its attempts"),
  sandbox: z.enum(["auto", "none"]).optional().describe("Overrides the top-level setting"),
  env: Environment.default({}).describe("Variables to set in its sandbox"),
  mounts: z.array(HostPath).default([]).describe("Host paths to show in its sandbox, read-only"),
});
export type Agent = z.output<typeof Agent>;

export const agentSections = {
  providers: z.record(z.string(), Provider).default({}),
  agents: z.record(z.string(), Agent).default({}),
};

/** Faults that span sections, each as the path of its key and what was expected. */
export function agentFaults(config: {
  providers: Record<string, Provider>;
  agents: Record<string, Agent>;
}): { path: string[]; message: string }[] {
  return Object.entries(config.agents).flatMap(([name, agent]) => {
    if (agent.harness === "test" && agent.provider === undefined) return [];
    if (!Object.hasOwn(config.providers, agent.provider ?? "")) {
      const known = Object.keys(config.providers).join(", ") || "there are none yet";
      return [{ path: ["agents", name, "provider"], message: `expected a name under [providers] (${known})` }];
    }
    return agent.model ? [] : [{ path: ["agents", name, "model"], message: "expected the name of a model" }];
  });
}

import { HARNESSES } from "../../../../runner/harnesses/table.ts";
import { commentedOut, type Proposal, tomlValue } from "./proposal.ts";

const PROVIDERS = [
  { name: "openai", key: "OPENAI_API_KEY", api: "openai-chat", url: "https://api.openai.com/v1", model: "gpt-5" },
  {
    name: "deepseek",
    key: "DEEPSEEK_API_KEY",
    api: "openai-chat",
    url: "https://api.deepseek.com/v1",
    model: "deepseek-chat",
  },
] as const;

type Provider = (typeof PROVIDERS)[number];

const providerToml = ({ name, api, url, key }: Provider): string => `[providers.${name}]
api = "${api}"
base_url = "${url}"
api_key_env = "${key}" # read by Colibri; agents never see it
`;

const agentToml = (harness: string, path: string | null, { name, model }: Provider): string => `[agents.${harness}]
harness = "${harness}"
${path ? `command = ${tomlValue([path])}\n` : ""}provider = "${name}"
model = "${model}"
capabilities = [] # a task goes only to an agent that has all that it asks for
`;

/** Pairs the installed harnesses with the providers whose key variable is set. No key is read. */
export async function proposeAgents(): Promise<Proposal> {
  const keyed = PROVIDERS.filter(({ key }) => key in process.env);
  const installed = Object.entries(HARNESSES).flatMap(([harness, { program }]) => {
    const path = program && Bun.which(program);
    return path ? [{ harness, path }] : [];
  });
  const [provider] = keyed;
  const providers = provider ? keyed.map(providerToml) : [commentedOut(providerToml(PROVIDERS[0]))];
  const agents = installed.map(({ harness, path }) => agentToml(harness, path, provider ?? PROVIDERS[0]));
  const usable = provider !== undefined && agents.length > 0;
  const example = (agents.length > 0 ? agents : [agentToml("pi", null, provider ?? PROVIDERS[0])]).map(commentedOut);
  return {
    toml: [...providers, ...(usable ? agents : example)].join("\n"),
    notes: [
      installed.length > 0
        ? `Harnesses: ${installed.map(({ harness }) => harness).join(", ")}`
        : "No harness is installed. For pi: npm install -g @earendil-works/pi-coding-agent@1.11.0",
      provider
        ? `Key variables: ${keyed.map(({ key }) => key).join(", ")}`
        : `No key variable is set. Export one of: ${PROVIDERS.map(({ key }) => key).join(", ")}`,
    ],
  };
}

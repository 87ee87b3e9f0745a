import type { Config } from "../../../../../ground/config/schema.ts";
import { APIS_OF, type Provider } from "../../../../../ground/config/sections/agents.ts";
import { HARNESSES } from "../../../../../processes/runner/harnesses/table.ts";
import { commentedOut, type Proposal, tomlValue } from "./proposal.ts";

interface Known {
  name: string;
  key: string;
  api: Provider["api"];
  url: string;
  model: string;
  /** The models for the cost modes `fast` and `max`. */
  modes?: [fast: string, max: string];
  /** For a subscription, the one harness that may use it and how to get its token. */
  subscription?: { harness: string; how: string };
}

const ANTHROPIC: Known = {
  name: "anthropic",
  key: "ANTHROPIC_API_KEY",
  api: "anthropic-messages",
  url: "https://api.anthropic.com",
  model: "claude-sonnet-4-6",
  modes: ["claude-haiku-4-5", "claude-opus-4-7"],
};
const OPENAI: Known = {
  name: "openai",
  key: "OPENAI_API_KEY",
  api: "openai-responses",
  url: "https://api.openai.com/v1",
  model: "gpt-5.5",
};

/** In the order of preference. */
const PROVIDERS: Known[] = [
  {
    ...ANTHROPIC,
    name: "claude-subscription",
    key: "CLAUDE_CODE_OAUTH_TOKEN",
    subscription: {
      harness: "claude",
      how: "your Claude subscription, run `claude setup-token` and export what it prints",
    },
  },
  {
    ...OPENAI,
    name: "chatgpt",
    key: "CODEX_ACCESS_TOKEN",
    url: "https://chatgpt.com/backend-api/codex",
    subscription: { harness: "codex", how: "a ChatGPT Business or Enterprise plan, export a Codex access token" },
  },
  ANTHROPIC,
  OPENAI,
  {
    name: "deepseek",
    key: "DEEPSEEK_API_KEY",
    api: "openai-chat",
    url: "https://api.deepseek.com/v1",
    model: "deepseek-chat",
  },
  {
    name: "openrouter",
    key: "OPENROUTER_API_KEY",
    api: "openai-chat",
    url: "https://openrouter.ai/api/v1",
    model: "anthropic/claude-sonnet-4.6",
  },
];

const suits = (harness: string, { api, subscription }: Known): boolean =>
  subscription ? harness === subscription.harness : (APIS_OF[harness]?.includes(api) ?? true);

const providerToml = ({ name, api, url, key, subscription }: Known): string => `[providers.${name}]
api = "${api}"
base_url = "${url}"
api_key_env = "${key}" # read by Colibri; agents never see it
${subscription ? "subscription = true # counts against token budgets, not money\n" : ""}`;

const agentToml = (harness: string, path: string | null, { name, model, modes }: Known): string => `[agents.${harness}]
harness = "${harness}"
${path ? `command = ${tomlValue([path])}\n` : ""}provider = "${name}"
model = "${model}"
${modes ? `models = { fast = "${modes[0]}", max = "${modes[1]}" } # for the other cost modes\n` : ""}capabilities = [] # a task goes only to an agent that has all that it asks for
`;

function adviceFor(harness: string): string {
  const keys = PROVIDERS.filter((provider) => !provider.subscription && suits(harness, provider)).map(({ key }) => key);
  const plan = PROVIDERS.find(({ subscription }) => subscription?.harness === harness);
  const otherwise = plan ? `, or to use ${plan.subscription?.how} as ${plan.key}` : "";
  return `${harness} has no key. Export ${keys.join(" or ")}${otherwise}.`;
}

/**
 * Pairs each installed harness with a provider whose key variable is set. No key is read. What cannot be used yet is
 * commented out in a new config, and left out for an `existing` one.
 */
export function proposeAgents(existing?: Config): Proposal {
  const keyed = PROVIDERS.filter(({ key }) => key in process.env);
  const installed = Object.entries(HARNESSES).flatMap(([harness, { program }]) => {
    const path = program && Bun.which(program);
    return path ? [{ harness, path }] : [];
  });
  const pairs = (installed.length > 0 ? installed : [{ harness: "pi", path: null }]).map(({ harness, path }) => {
    const provider = [...keyed, ...PROVIDERS].find((known) => suits(harness, known)) ?? ANTHROPIC;
    return { harness, path, provider, hasKey: keyed.includes(provider) };
  });
  const wanted = new Set([...keyed, ...pairs.map(({ provider }) => provider)]);
  const providers = [...wanted].filter(({ name }) => !existing?.providers[name]);
  const shown = (toml: string, usable: boolean): string => (usable ? toml : existing ? "" : commentedOut(toml));
  return {
    toml: [
      ...providers.map((provider) => shown(providerToml(provider), keyed.includes(provider))),
      ...pairs.map(({ harness, path, provider, hasKey }) =>
        shown(agentToml(harness, path, provider), hasKey && !!path),
      ),
    ]
      .filter(Boolean)
      .join("\n"),
    notes: [
      installed.length > 0
        ? `Harnesses: ${installed.map(({ harness }) => harness).join(", ")}`
        : "No harness is installed. For pi: npm install -g @earendil-works/pi-coding-agent@1.11.0",
      keyed.length > 0 ? `Key variables: ${keyed.map(({ key }) => key).join(", ")}` : "No key variable is set.",
      ...pairs.flatMap(({ harness, hasKey }) => (hasKey ? [] : [adviceFor(harness)])),
    ],
  };
}

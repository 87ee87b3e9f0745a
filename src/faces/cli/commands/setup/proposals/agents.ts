import { catalogueOf, type ModelListing } from "../../../../../ground/config/catalogue.ts";
import type { Config } from "../../../../../ground/config/schema.ts";
import { APIS_OF, type Provider } from "../../../../../ground/config/sections/agents.ts";
import { HARNESSES } from "../../../../../processes/runner/harnesses/table.ts";
import { commentedOut, INSTALL_PI, type Proposal, tomlValue } from "./proposal.ts";

interface Known {
  name: string;
  key: string;
  api: Provider["api"];
  url: string;
  /** Its name in the catalogue. */
  listedAs: string;
  /** The family of models for each cost mode. The catalogue's newest of each is proposed. */
  families: { smart: RegExp; fast?: RegExp; max?: RegExp };
  /** For a subscription: the one harness that may use it, how to get its token, and what its provider says of that. */
  subscription?: { harness: string; how: string; terms: string };
}

const ANTHROPIC: Known = {
  name: "anthropic",
  key: "ANTHROPIC_API_KEY",
  api: "anthropic-messages",
  url: "https://api.anthropic.com",
  listedAs: "anthropic",
  families: { smart: /^claude-sonnet(-\d\d?)+$/, fast: /^claude-haiku(-\d\d?)+$/, max: /^claude-opus(-\d\d?)+$/ },
};
const OPENAI: Known = {
  name: "openai",
  key: "OPENAI_API_KEY",
  api: "openai-responses",
  url: "https://api.openai.com/v1",
  listedAs: "openai",
  families: { smart: /^gpt-[\d.]+-sol$/, fast: /^gpt-[\d.]+-luna$/, max: /^gpt-[\d.]+-astra$/ },
};

/** In the order of preference. */
const WITH_KEYS: Known[] = [
  ANTHROPIC,
  OPENAI,
  {
    name: "deepseek",
    key: "DEEPSEEK_API_KEY",
    api: "openai-chat",
    url: "https://api.deepseek.com/v1",
    listedAs: "deepseek",
    families: { smart: /^deepseek-(v[\d.]+-)?pro$/, fast: /^deepseek-(v[\d.]+-)?flash$/ },
  },
  {
    name: "openrouter",
    key: "OPENROUTER_API_KEY",
    api: "openai-chat",
    url: "https://openrouter.ai/api/v1",
    listedAs: "openrouter",
    families: { smart: /^anthropic\/claude-sonnet-[\d.]+$/ },
  },
];

const SUBSCRIPTIONS: Known[] = [
  {
    ...ANTHROPIC,
    name: "claude-subscription",
    key: "CLAUDE_CODE_OAUTH_TOKEN",
    subscription: {
      harness: "claude",
      how: "run `claude setup-token`",
      terms:
        "Anthropic's terms say that a subscription is for ordinary use of its own programs, and that third parties may " +
        "not route requests through a Free, Pro or Max plan's credentials. Colibri's meter holds the token and forwards " +
        "each call. The terms do not say whether that is allowed on your own machine, and the risk is to your account: " +
        "https://code.claude.com/docs/en/legal-and-compliance",
    },
  },
  {
    ...OPENAI,
    name: "chatgpt",
    key: "CODEX_ACCESS_TOKEN",
    url: "https://chatgpt.com/backend-api/codex",
    listedAs: "openai-codex",
    subscription: {
      harness: "codex",
      how: "create a Codex access token",
      terms:
        "OpenAI offers Codex access tokens to Business and Enterprise workspaces, for trusted automation, and advises " +
        "an API key wherever one will do: https://developers.openai.com/codex/enterprise/access-tokens",
    },
  },
];

/** Compares the numbers in two names in turn, so that 6.2 comes after 6 and 5-10 after 5-6. */
function byVersion(a: string, b: string): number {
  const versionOf = (id: string): string => id.match(/\d+/g)?.join(".") ?? "";
  return versionOf(a).localeCompare(versionOf(b), "en", { numeric: true });
}

function modelsToml({ listedAs, families }: Known, catalogue: ModelListing[]): string {
  const listed = catalogue.flatMap(({ provider, id }) => (provider === listedAs ? id : [])).sort(byVersion);
  const newest = (family: RegExp): string => tomlValue(listed.findLast((id) => family.test(id)) ?? "");
  const { smart, ...others } = families;
  const modes = Object.entries(others).map(([mode, family]) => `${mode} = ${newest(family)}`);
  return `model = ${newest(smart)}\n${modes.length > 0 ? `models = { ${modes.join(", ")} } # for the other cost modes\n` : ""}`;
}

const suits = (harness: string, { api, subscription }: Known): boolean =>
  subscription ? harness === subscription.harness : (APIS_OF[harness]?.includes(api) ?? true);

const providerToml = ({ name, api, url, key, subscription }: Known): string => `[providers.${name}]
api = "${api}"
base_url = "${url}"
api_key_env = "${key}" # read by Colibri; agents never see it
${subscription ? "subscription = true # what the plan covers counts in tokens, not money\n" : ""}`;

const agentToml = (
  harness: string,
  path: string | null,
  provider: Known,
  catalogue: ModelListing[],
): string => `[agents.${harness}]
harness = "${harness}"
${path ? `command = ${tomlValue([path])}\n` : ""}provider = "${provider.name}"
${modelsToml(provider, catalogue)}capabilities = [] # a task goes only to an agent that has all that it asks for
`;

function adviceFor(harness: string, withSubscription: boolean): string {
  const keys = WITH_KEYS.filter((provider) => suits(harness, provider)).map(({ key }) => key);
  const advice = `${harness} has no key. Export ${keys.join(" or ")}.`;
  const plan = SUBSCRIPTIONS.find((provider) => suits(harness, provider));
  if (!plan) return advice;
  if (withSubscription) return `${advice} Or ${plan.subscription?.how}, and export that as ${plan.key}.`;
  return `${advice} To use a subscription all the same: colibri init --subscription\n${plan.subscription?.terms}`;
}

/**
 * Pairs each installed harness with a provider whose key variable is set. What cannot be used yet is
 * commented out in a new config, and left out for an `existing` one.
 */
export function proposeAgents(
  config: Config,
  existing: boolean,
  withSubscription: boolean,
): Proposal & { terms: string[] } {
  const providers = [...(withSubscription ? SUBSCRIPTIONS : []), ...WITH_KEYS];
  const keyed = providers.filter(({ key }) => process.env[key]);
  const installed = Object.entries(HARNESSES).flatMap(([harness, { program }]) => {
    const path = program && Bun.which(program);
    return path ? [{ harness, path }] : [];
  });
  const pairs = (installed.length > 0 ? installed : [{ harness: "pi", path: null }]).map(({ harness, path }) => {
    const provider = [...keyed, ...providers].find((known) => suits(harness, known)) ?? ANTHROPIC;
    return { harness, path, provider, hasKey: keyed.includes(provider) };
  });
  const wanted = new Set([...keyed, ...pairs.map(({ provider }) => provider)]);
  const lacking = [...wanted].filter(({ name }) => !config.providers[name]);
  const shown = (toml: string, usable: boolean): string => (usable ? toml : existing ? "" : commentedOut(toml));
  return {
    toml: [
      ...lacking.map((provider) => shown(providerToml(provider), keyed.includes(provider))),
      ...pairs.map(({ harness, path, provider, hasKey }) =>
        shown(agentToml(harness, path, provider, catalogueOf(config)), hasKey && !!path),
      ),
    ]
      .filter(Boolean)
      .join("\n"),
    terms: [...wanted].flatMap(({ subscription }) => subscription?.terms ?? []),
    notes: [
      installed.length > 0
        ? `Harnesses: ${installed.map(({ harness }) => harness).join(", ")}`
        : `No harness is installed. For pi: ${INSTALL_PI}`,
      keyed.length > 0
        ? `Key variables: ${keyed.map(({ key }) => key).join(", ")}`
        : "No key variable is set. For a model server of your own: colibri init --server URL",
      ...pairs.flatMap(({ harness, hasKey }) => (hasKey ? [] : [adviceFor(harness, withSubscription)])),
    ],
  };
}

import type { AgentSpec } from "../../../ground/protocol/agent-spec.ts";
import type { Meter } from "../meter/meter.ts";

const PI_API = {
  "openai-chat": "openai-completions",
  "openai-responses": "openai-responses",
  "anthropic-messages": "anthropic-messages",
};

/**
 * pi's `models.json` for an agent. A model that pi's catalogue lists keeps all that is known of it, and its provider's
 * name, by which pi chooses how to ask for thinking and caching. Only its address is the meter's.
 */
export function piModels(agent: AgentSpec, meter: Meter | undefined): { provider: string; config: object } {
  const { model, listing = {}, effort, contextWindow, maxOutputTokens } = agent;
  const api = PI_API[agent.provider?.api ?? "openai-chat"];
  const { provider = "colibri", baseUrl: _, ...known } = listing;
  const entry = {
    reasoning: effort !== undefined,
    ...known,
    id: model,
    api,
    compat: known.api === api ? known.compat : undefined,
    contextWindow: contextWindow ?? known.contextWindow,
    maxTokens: maxOutputTokens ?? known.maxTokens,
  };
  const baseUrl = api === "anthropic-messages" ? meter?.origin : `${meter?.origin}/v1`;
  return { provider, config: { providers: { [provider]: { baseUrl, api, apiKey: meter?.key, models: [entry] } } } };
}

/** pi leaves this much of any window unused. */
const SPARE_TOKENS = 4096;
const USUAL_COMPACTION = { reserveTokens: 16_384, keepRecentTokens: 20_000 };

/**
 * pi's settings for shortening a conversation, fitted to the agent's window. With its usual ones it would never shorten
 * one in 16,000 tokens, and would do so before every call in 32,000.
 */
export function piCompaction({ contextWindow = Infinity }: AgentSpec): typeof USUAL_COMPACTION {
  const quarter = Math.max(0, Math.floor((contextWindow - SPARE_TOKENS) / 4));
  return {
    reserveTokens: Math.min(USUAL_COMPACTION.reserveTokens, SPARE_TOKENS + quarter),
    keepRecentTokens: Math.min(USUAL_COMPACTION.keepRecentTokens, quarter),
  };
}

import { NO_TOKENS, sumOf } from "../tokens.ts";
import type { Tokens } from "../usage.ts";
import {
  type Body,
  bounded,
  count,
  type Dialect,
  fetchedContent,
  firstPresent,
  listOf,
  statedCost,
  textLength,
} from "./dialect.ts";

/** Tools that Anthropic defines and the caller runs. */
const OWN_TOOLS = /^(custom$|(bash|text_editor|computer|memory)_\d)/;
const SUBSCRIPTION_BETA = "oauth-2025-04-20";
/** The kinds of refusal that are free when they come before any output. */
const FREE_REFUSALS = [null, "cyber", "cryptanalysis", "general_harms"];

/** Each figure is a total so far, which replaces the one before. The first for output is a placeholder. */
function tokensIn(usage: Body, before: Tokens = NO_TOKENS): Tokens {
  const latest = (value: unknown, earlier = 0): number => count(value) || earlier;
  const cacheWrite = latest(usage.cache_creation_input_tokens, before.cacheWrite);
  const forAnHour = (usage.cache_creation as Body | undefined)?.ephemeral_1h_input_tokens;
  return {
    input: latest(usage.input_tokens, before.input),
    output: latest(usage.output_tokens, before.output),
    cacheRead: latest(usage.cache_read_input_tokens, before.cacheRead),
    cacheWrite,
    cacheWriteHour: Math.min(latest(forAnHour, before.cacheWriteHour), cacheWrite),
    reasoning: latest((usage.output_tokens_details as Body | undefined)?.thinking_tokens, before.reasoning),
  };
}

export const anthropicMessages: Dialect = {
  route: "/messages",
  // Its SDKs take a base address without the version, and other tools take one with it.
  url: (baseUrl) => `${baseUrl.replace(/\/v1$/, "")}/v1/messages`,

  authorise(headers, key, { subscription }) {
    if (!headers.has("anthropic-version")) headers.set("anthropic-version", "2023-06-01");
    if (!subscription) return headers.set("x-api-key", key);
    headers.set("authorization", `Bearer ${key}`);
    if (!headers.get("anthropic-beta")?.includes(SUBSCRIPTION_BETA))
      headers.append("anthropic-beta", SUBSCRIPTION_BETA);
  },

  hostedPart: (body) =>
    (listOf(body.mcp_servers).length > 0 ? "mcp_servers" : firstPresent(body, ["container"])) ??
    listOf(body.tools)
      .map(({ type }) => String(type ?? "custom"))
      .find((type) => !OWN_TOOLS.test(type)) ??
    fetchedContent(body.messages),

  compacts: (body) =>
    !!body.compaction ||
    listOf((body.context_management as Body | undefined)?.edits).some(({ type }) => /^compact/.test(String(type))),

  cachesOnRequest: true,

  prepare(body, most) {
    const bound = bounded(body.max_tokens, most);
    const thinking = body.thinking as Body | undefined;
    if (thinking && count(thinking.budget_tokens) >= bound) thinking.budget_tokens = bound - 1;
    delete body.speed;
    delete body.fallbacks;
    body.max_tokens = bound;
    return bound;
  },

  read(reading, event) {
    if (event.type === "content_block_delta") reading.produced += textLength({ ...(event.delta as Body), type: "" });
    reading.produced += textLength(event.content);
    reading.error ??= event.error;
    reading.ended ||= event.type === "message_stop" || event.type === "message";
    const usage = ((event.message as Body | undefined) ?? event).usage as Body | undefined;
    if (!usage) return;
    reading.tokens = tokensIn(usage, reading.tokens);
    // The figures above leave out a compaction and an advisor's turns.
    const steps = listOf(usage.iterations).map((step) => ({
      model: typeof step.model === "string" ? step.model : undefined,
      tokens: tokensIn(step),
    }));
    if (steps.length > 0) {
      reading.steps = steps;
      reading.tokens = { ...sumOf(steps.map(({ tokens }) => tokens)), reasoning: reading.tokens.reasoning };
    }
    reading.searches = count((usage.server_tool_use as Body | undefined)?.web_search_requests) || reading.searches;
    if (usage.inference_geo === "us") reading.tier = "us";
    reading.final = event.type !== "message_start";

    const { stop_reason, stop_details } = (event.delta ?? event) as Body;
    const category = ((stop_details as Body | null)?.category ?? null) as string | null;
    const isFree = stop_reason === "refusal" && reading.produced === 0 && FREE_REFUSALS.includes(category);
    reading.statedUsd = statedCost(usage) ?? (isFree ? 0 : undefined);
  },
};

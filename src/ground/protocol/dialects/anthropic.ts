import { NO_TOKENS } from "../tokens.ts";
import {
  type Body,
  bounded,
  count,
  type Dialect,
  fetchedContent,
  firstPresent,
  listOf,
  textLength,
} from "./dialect.ts";

/** Tools that Anthropic defines and the caller runs. */
const OWN_TOOLS = /^(custom$|(bash|text_editor|computer|memory)_\d)/;
const SUBSCRIPTION_BETA = "oauth-2025-04-20";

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
    reading.error ??= event.error;
    const usage = ((event.message as Body | undefined) ?? event).usage as Body | undefined;
    if (!usage) return;
    // Each figure is a total so far, which replaces the one before. The first for output is a placeholder.
    const before = reading.tokens ?? NO_TOKENS;
    const latest = (value: unknown, earlier = 0): number => count(value) || earlier;
    const cacheWrite = latest(usage.cache_creation_input_tokens, before.cacheWrite);
    const forAnHour = (usage.cache_creation as Body | undefined)?.ephemeral_1h_input_tokens;
    reading.tokens = {
      input: latest(usage.input_tokens, before.input),
      output: latest(usage.output_tokens, before.output),
      cacheRead: latest(usage.cache_read_input_tokens, before.cacheRead),
      cacheWrite,
      cacheWriteHour: Math.min(latest(forAnHour, before.cacheWriteHour), cacheWrite),
      reasoning: latest((usage.output_tokens_details as Body | undefined)?.thinking_tokens, before.reasoning),
    };
    reading.final = event.type !== "message_start";
  },
};

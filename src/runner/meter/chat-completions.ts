import type { Dialect } from "./dialect.ts";

const MAX_OUTPUT_TOKENS = 32_000;

interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number } | null;
  completion_tokens_details?: { reasoning_tokens?: number } | null;
}

const count = (value: unknown): number => (Number.isSafeInteger(value) ? Math.max(0, value as number) : 0);

export const chatCompletions: Dialect = {
  route: "/chat/completions",
  authorise: (headers, key) => headers.set("authorization", `Bearer ${key}`),

  prepare(body) {
    if ((body.n ?? 1) !== 1) throw new Error("Only one completion a call is allowed.");
    if (body.web_search_options) throw new Error("Tools that the provider hosts are not allowed.");
    if (body.stream) body.stream_options = { ...(body.stream_options as object), include_usage: true };
    const field = body.max_tokens ? "max_tokens" : "max_completion_tokens";
    const bound = Math.min(count(body[field]) || MAX_OUTPUT_TOKENS, MAX_OUTPUT_TOKENS);
    delete body.max_completion_tokens;
    body[field] = bound;
    return bound;
  },

  usageIn(reply) {
    const usage = reply.usage as ChatUsage | null | undefined;
    if (usage?.prompt_tokens === undefined) return undefined;
    // This API counts cached tokens within its input.
    const cacheRead = count(usage.prompt_tokens_details?.cached_tokens);
    return {
      input: Math.max(0, count(usage.prompt_tokens) - cacheRead),
      output: count(usage.completion_tokens),
      cacheRead,
      cacheWrite: 0,
      reasoning: count(usage.completion_tokens_details?.reasoning_tokens),
    };
  },
};

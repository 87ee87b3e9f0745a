import { z } from "zod";
import { Instant } from "./fields.ts";

const Count = z.int().nonnegative();

/** Token counts in the same terms for every provider. */
export const Tokens = z.object({
  input: Count.describe("Leaves out cached tokens"),
  output: Count,
  cacheRead: Count,
  cacheWrite: Count,
  reasoning: Count.describe("The part of `output` spent thinking"),
  cacheWriteHour: Count.optional().describe("The part of `cacheWrite` kept for an hour, which costs more"),
});
export type Tokens = z.infer<typeof Tokens>;

/** A failure that lies with the provider, the account or the model, and not with the request. */
export const Fault = z.object({
  reason: z.enum(["quota", "outage"]),
  detail: z.string(),
  retryAt: Instant.optional().describe("The reset that the provider stated"),
  ofModel: z.boolean().optional().describe("The provider's other models are not affected"),
  lasting: z.boolean().optional().describe("It will not pass in seconds, as with a refused key or no credit"),
  unexplained: z.boolean().optional().describe("The provider named no cause, so the request may have brought it on"),
  midReply: z.boolean().optional().describe("The agent has had part of the reply, so the meter cannot call again"),
});
export type Fault = z.infer<typeof Fault>;

/** All that a provider bills one call for. */
export const Use = z.object({
  tokens: Tokens,
  estimated: z.boolean().describe("The provider's own figures never arrived"),
  steps: z
    .array(z.object({ model: z.string().optional(), tokens: Tokens }))
    .optional()
    .describe("What `tokens` adds up, where the provider ran a model more than once, or another model too"),
  searches: Count.optional().describe("Web searches that the provider ran"),
  tier: z.string().optional().describe("The service tier, or `us` for Anthropic's dearer region"),
  statedUsd: z.number().nonnegative().max(1_000_000).optional().describe("The provider's own word on the cost"),
});
export type Use = z.infer<typeof Use>;

/** What a provider said of a subscription's call. */
export const PlanUsage = z.object({
  extra: z.boolean().describe("It is billed in money, as extra usage"),
  resetsAt: Instant.optional().describe("When the allowance comes back"),
});
export type PlanUsage = z.infer<typeof PlanUsage>;

/** Settles one model call. */
export const Usage = z.object({
  callId: z.string(),
  ...Use.shape,
  fault: Fault.optional(),
  plan: PlanUsage.optional(),
});
export type Usage = z.infer<typeof Usage>;

/** What is known of a call before it goes out. */
export const CallSize = z.object({
  inputTokens: Count.describe("An upper bound"),
  outputTokens: Count.describe("An upper bound"),
  cache: z
    .enum(["none", "short", "hour"])
    .optional()
    .describe("The dearest cache that its input may be written to; `hour` by default"),
  expected: Tokens.optional().describe("What to book if nothing more is heard of it; the bounds by default"),
});
export type CallSize = z.infer<typeof CallSize>;

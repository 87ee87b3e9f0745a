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

/** A failure that lies with the provider or the account, and not with the request. */
export const Fault = z.object({
  reason: z.enum(["quota", "outage"]),
  detail: z.string(),
  retryAt: Instant.optional().describe("The reset that the provider stated"),
  lasting: z.boolean().optional().describe("It will not pass in seconds, as with a refused key or no credit"),
  midReply: z.boolean().optional().describe("The agent has had part of the reply, so the meter cannot call again"),
});
export type Fault = z.infer<typeof Fault>;

/** Settles one model call. */
export const Usage = z.object({
  callId: z.string(),
  tokens: Tokens,
  estimated: z.boolean().describe("The provider's own figures never arrived"),
  fault: Fault.optional(),
});
export type Usage = z.infer<typeof Usage>;

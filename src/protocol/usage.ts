import { z } from "zod";

const Count = z.int().nonnegative();

/** Token counts that never overlap: `input` leaves out cached tokens. `reasoning` is the part of `output` spent thinking. */
export const Tokens = z.object({ input: Count, output: Count, cacheRead: Count, cacheWrite: Count, reasoning: Count });
export type Tokens = z.infer<typeof Tokens>;

/** Settles one admitted model call. */
export const Usage = z.object({
  callId: z.string(),
  tokens: Tokens,
  estimated: z.boolean().describe("The provider's own figures never arrived"),
});
export type Usage = z.infer<typeof Usage>;

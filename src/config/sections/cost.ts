import { z } from "zod";

const PerMillion = z.number().nonnegative();

export const Price = z.strictObject({
  input: PerMillion.describe("USD per million input tokens"),
  output: PerMillion.describe("USD per million output tokens"),
  cache_read: PerMillion.optional().describe("USD per million cached tokens read; `input` by default"),
  cache_write: PerMillion.optional().describe("USD per million tokens written to the cache; `input` by default"),
});
export type Price = z.output<typeof Price>;

export const costSections = {
  prices: z.record(z.string(), Price).default({}),
};

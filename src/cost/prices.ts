import type { Config } from "../config/schema.ts";
import { toNanos } from "../protocol/money.ts";
import type { Tokens } from "../protocol/usage.ts";

/** Gives a call's cost in nano-dollars, or null when the model has no known price. */
export type Pricer = (tokens: Tokens) => number | null;

/** The operator's price for a model, or else the bundled table's, which is loaded only when it is needed. */
export async function pricerFor(config: Config, model: string): Promise<Pricer> {
  const price = Object.hasOwn(config.prices, model) ? config.prices[model] : undefined;
  if (price) {
    const { input, output, cache_read = input, cache_write = input } = price;
    return (tokens) =>
      toNanos(
        (tokens.input * input +
          tokens.output * output +
          tokens.cacheRead * cache_read +
          tokens.cacheWrite * cache_write) /
          1e6,
      );
  }
  const { calcPrice } = await import("@pydantic/genai-prices");
  return (tokens) => {
    const usage = {
      input_tokens: tokens.input + tokens.cacheRead + tokens.cacheWrite,
      cache_read_tokens: tokens.cacheRead,
      cache_write_tokens: tokens.cacheWrite,
      output_tokens: tokens.output,
    };
    const priced = calcPrice(usage, model);
    return priced && toNanos(priced.total_price);
  };
}

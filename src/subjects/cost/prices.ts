import type { Config } from "../../ground/config/schema.ts";
import type { Price } from "../../ground/config/sections/cost.ts";
import { toNanos } from "../../ground/protocol/money.ts";
import { NO_TOKENS } from "../../ground/protocol/tokens.ts";
import type { Tokens } from "../../ground/protocol/usage.ts";

/** Gives a call's cost in nano-dollars. */
export type Pricer = (tokens: Tokens) => number;

function atRates(price: Price): Pricer {
  const { input, output, cache_read = input, cache_write = input, cache_write_1h = cache_write } = price;
  return ({ cacheWriteHour = 0, ...tokens }) =>
    toNanos(
      (tokens.input * input +
        tokens.output * output +
        tokens.cacheRead * cache_read +
        (tokens.cacheWrite - cacheWriteHour) * cache_write +
        cacheWriteHour * cache_write_1h) /
        1e6,
    );
}

const bundled = new Map<string, Pricer | undefined>();

/** The provider's own listing if its address is known, and the model maker's otherwise. */
function lookUp(model: string, providerApiUrl: string | undefined): Pricer | undefined {
  // The table is large, and prices are needed inside transactions, where nothing can be awaited.
  const { calcPrice }: typeof import("@pydantic/genai-prices") = require("@pydantic/genai-prices");
  const listed = calcPrice({}, model, { providerApiUrl }) ?? calcPrice({}, model);
  if (!listed) return undefined;
  return ({ input, output, cacheRead, cacheWrite, cacheWriteHour }) => {
    const usage = {
      input_tokens: input + cacheRead + cacheWrite,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
      cache_write_1h_tokens: cacheWriteHour ?? 0,
      output_tokens: output,
    };
    return toNanos(calcPrice(usage, model, { providerId: listed.provider.id })?.total_price ?? 0);
  };
}

/** The operator's price for a model, else the one that its caller knows, else the bundled table's. */
export function pricerFor(config: Config, model: string, baseUrl?: string, known?: Price): Pricer | undefined {
  const price = Object.hasOwn(config.prices, model) ? config.prices[model] : known;
  if (price) return atRates(price);
  const key = `${baseUrl} ${model}`;
  if (!bundled.has(key)) bundled.set(key, lookUp(model, baseUrl));
  return bundled.get(key);
}

/** The most that a call can cost, whatever the provider does with its input. */
export function worstCost(pricer: Pricer, input: number, output: number): number {
  return Math.max(
    pricer({ ...NO_TOKENS, input, output }),
    pricer({ ...NO_TOKENS, cacheWrite: input, cacheWriteHour: input, output }),
  );
}

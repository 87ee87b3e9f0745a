import { catalogueOf, type ModelListing } from "../../ground/config/catalogue.ts";
import type { Config } from "../../ground/config/schema.ts";
import type { Price } from "../../ground/config/sections/cost.ts";
import { toNanos } from "../../ground/protocol/money.ts";
import { inputOf } from "../../ground/protocol/tokens.ts";
import type { Tokens } from "../../ground/protocol/usage.ts";

/** Gives the cost, in nano-dollars, of one run of a model that began at this time. */
export type Pricer = (tokens: Tokens, at: number, tier?: string) => number;

export function atRates(price: Price): Pricer {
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

function fromPriceList(model: string, providerApiUrl?: string): Pricer | undefined {
  // The table is large, and prices are needed inside transactions, where nothing can be awaited.
  const { calcPrice }: typeof import("@pydantic/genai-prices") = require("@pydantic/genai-prices");
  const providerId = calcPrice({}, model, { providerApiUrl })?.provider.id;
  if (!providerId) return undefined;
  return (tokens, at, service_tier = "default") => {
    const usage = {
      input_tokens: inputOf(tokens),
      cache_read_tokens: tokens.cacheRead,
      cache_write_tokens: tokens.cacheWrite,
      cache_write_1h_tokens: tokens.cacheWriteHour ?? 0,
      output_tokens: tokens.output,
    };
    const priceContext = ["flex", "priority", "fast"].includes(service_tier) ? { service_tier } : undefined;
    return toNanos(calcPrice(usage, model, { providerId, priceContext, timestamp: new Date(at) })?.total_price ?? 0);
  };
}

function fromListing({ cost }: ModelListing): Pricer {
  const dearestFirst = cost.tiers.toSorted((a, b) => b.inputTokensAbove - a.inputTokensAbove);
  return (tokens, at) => {
    const { input, output, cacheRead, cacheWrite } =
      dearestFirst.find(({ inputTokensAbove }) => inputOf(tokens) > inputTokensAbove) ?? cost;
    const cache = { cache_read: cacheRead || input, cache_write: cacheWrite || input, cache_write_1h: 2 * input };
    return atRates({ input, output, ...cache })(tokens, at);
  };
}

function fromCatalogue(config: Config, model: string, baseUrl?: string): Pricer | undefined {
  const listing = catalogueOf(config).find(
    ({ id, cost, baseUrl: listed }) =>
      id === model &&
      // A router's price depends on where it sends a call, and is listed as 0.
      (cost.output > 0 || id.endsWith(":free")) &&
      (!baseUrl || new URL(listed).host === new URL(baseUrl).host),
  );
  return listing && fromListing(listing);
}

const listed = new WeakMap<Config, Map<string, Pricer | undefined>>();

/** The operator's price for a model, else `known`, else that of the provider at this address, else the maker's. */
export function pricerFor(config: Config, model: string, baseUrl?: string, known?: Price): Pricer | undefined {
  const price = Object.hasOwn(config.prices, model) ? config.prices[model] : known;
  if (price) return atRates(price);
  const at = (address?: string): Pricer | undefined =>
    fromPriceList(model, address) ?? fromCatalogue(config, model, address);
  return listed
    .getOrInsert(config, new Map())
    .getOrInsertComputed(`${baseUrl} ${model}`, () => (baseUrl && at(baseUrl)) || at());
}

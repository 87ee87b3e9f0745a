import type { Price } from "../../ground/config/sections/cost.ts";
import { isLoopback } from "../../ground/protocol/addresses.ts";
import { toNanos } from "../../ground/protocol/money.ts";
import { missingCache } from "../../ground/protocol/tokens.ts";
import type { CallSize, Use } from "../../ground/protocol/usage.ts";
import type { Cost } from "./cost.ts";
import { atRates, pricerFor } from "./prices.ts";

/** For a paid model that no list has. It is that of the dearest listed models, but for OpenAI's `pro` ones. */
export const CAUTIOUS_PRICE: Price = { input: 20, output: 100, cache_read: 2, cache_write: 25, cache_write_1h: 40 };

const SEARCH_NANOS = toNanos(0.01);
const US_REGION = 1.1;
/** A cost further above the list price than this comes from a fee, which does not grow with the call. */
const HIGHEST_MARKUP = 4;

const PAID_FAMILIES = /(^|[/.])(claude-|gpt-\d|o\d|gemini-|grok-)/;
const OWN_NETWORK =
  /^(10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.)[\d.]+$|^\[f[cd]|^[\w-]+$|\.(local|lan|internal|ts\.net)$/;

/** What one model's calls cost at one provider, in nano-dollars. */
export interface Tariff {
  /** No list has the model, so its costs are estimates unless the provider states them. */
  isCautious: boolean;
  /** By the list, whatever the provider states. */
  costOf(use: Omit<Use, "estimated">, at: number): number;
  /** The most that a call can cost, whether or not its input is in the cache. */
  worstOf(size: CallSize, at: number): number;
  /** How far above the list price this provider has billed. It applies to worst cases and estimates. */
  markup(): number;
}

/** A model and where it is called. */
export interface ModelOffer {
  model: string;
  baseUrl?: string;
  /** Its list price, for a model that the bundled lists lack. The operator's `[prices]` still wins. */
  price?: Price;
}

const keyOf = ({ model, baseUrl }: ModelOffer): string => `${baseUrl} ${model}`;

/** An unlisted model may be free only if it runs on the user's own network, and has never come with a bill. */
function mayBeFree(cost: Cost, offer: ModelOffer): boolean {
  const host = offer.baseUrl ? new URL(offer.baseUrl).hostname : "localhost";
  return (
    (isLoopback(host) || OWN_NETWORK.test(host)) && !PAID_FAMILIES.test(offer.model) && !cost.markups.has(keyOf(offer))
  );
}

export function tariffOf(cost: Cost, offer: ModelOffer): Tariff | undefined {
  const config = cost.tasks.config.current;
  const listed = pricerFor(config, offer.model, offer.baseUrl, offer.price);
  if (!listed && mayBeFree(cost, offer)) return undefined;
  const cautious = atRates(CAUTIOUS_PRICE);
  const pricer = listed ?? cautious;
  const markup = (): number => cost.markups.get(keyOf(offer)) ?? 1;
  return {
    isCautious: !listed,
    markup,
    costOf({ tokens, steps = [{ tokens }], searches = 0, tier }, at) {
      const nanos = steps.reduce((sum, { model, tokens: used }) => {
        const ofStep = model === undefined ? pricer : (pricerFor(config, model, offer.baseUrl) ?? cautious);
        return sum + ofStep(used, at, tier);
      }, 0);
      return Math.round(nanos * (tier === "us" ? US_REGION : 1)) + searches * SEARCH_NANOS;
    },
    worstOf({ inputTokens, outputTokens, cache }, at) {
      const misses = [missingCache("none", inputTokens, outputTokens), missingCache(cache, inputTokens, outputTokens)];
      return Math.ceil(Math.max(...misses.map((tokens) => pricer(tokens, at))) * markup());
    },
  };
}

/**
 * What a call cost: the provider's own word, else the tariff's. A reseller, a service tier or a region may put that
 * above the list price, and the calls after it are then reserved for as much more.
 */
export function billFor(
  cost: Cost,
  offer: ModelOffer,
  use: Use,
  at: number,
): { nanos: number; estimated: boolean } | undefined {
  const tariff = tariffOf(cost, offer);
  const stated = use.statedUsd === undefined ? undefined : toNanos(use.statedUsd);
  if (!tariff) {
    if (stated) cost.markups.set(keyOf(offer), 1);
    return stated === undefined ? undefined : { nanos: stated, estimated: false };
  }
  const plain = tariff.costOf({ ...use, tier: undefined }, at);
  if (use.estimated) return { nanos: Math.round(plain * tariff.markup()), estimated: true };
  const nanos = stated ?? tariff.costOf(use, at);
  if (nanos > plain * tariff.markup()) cost.markups.set(keyOf(offer), Math.min(nanos / plain, HIGHEST_MARKUP));
  return { nanos, estimated: stated === undefined && tariff.isCautious };
}

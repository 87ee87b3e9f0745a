import type { ProviderSpec } from "../agent-spec.ts";
import type { Tokens, Use } from "../usage.ts";

export type Body = Record<string, unknown>;

/** What is known of a reply so far. */
export interface Reading extends Pick<Use, "steps" | "searches" | "tier" | "statedUsd"> {
  tokens?: Tokens;
  /** `tokens` are the provider's last word. */
  final: boolean;
  /** The event that closes a reply has come. */
  ended?: boolean;
  /** The length of the text that the model has produced, to estimate from. */
  produced: number;
  /** An error that came inside a reply which had begun well. */
  error?: unknown;
}

/** One provider API, as far as a call on it has to be understood to be bounded and booked. */
export interface Dialect {
  /** The one route that is forwarded, after `/v1`. */
  route: string;
  url(baseUrl: string): string;
  authorise(headers: Headers, key: string, provider: ProviderSpec): void;
  /** Names whatever in a request would have the provider act, or read, beyond it. */
  hostedPart(body: Body): string | undefined;
  /** The request has the provider summarise its conversation first, which is billed like a second call. */
  compacts(body: Body): boolean;
  /** The provider writes input to its cache only where the request marks some. */
  cachesOnRequest?: boolean;
  /** Bounds the output and makes sure that usage is reported at list price. Gives the bound, or throws to refuse. */
  prepare(body: Body, most: number, provider: ProviderSpec): number;
  /** Takes in a whole reply, or one event of a streamed one. */
  read(reading: Reading, event: Body): void;
}

export const count = (value: unknown): number => (Number.isSafeInteger(value) ? Math.max(0, value as number) : 0);

export const bounded = (asked: unknown, most: number): number => Math.min(count(asked) || most, most);

export const listOf = (value: unknown): Body[] => (Array.isArray(value) ? value.filter(Boolean) : []);

export const firstPresent = (body: Body, fields: string[]): string | undefined => fields.find((field) => body[field]);

/** The length of all the text in a value. */
export function textLength(value: unknown): number {
  if (typeof value === "string") return value.length;
  return value && typeof value === "object" ? Object.values(value).reduce((sum, part) => sum + textLength(part), 0) : 0;
}

/** Finds content that the provider would fetch. Its size is unknown, and its address is a way out of the sandbox. */
export function fetchedContent(blocks: unknown): string | undefined {
  for (const block of listOf(blocks)) {
    const { source, image_url, file, file_url, file_id, type } = block as Record<string, Body | undefined>;
    const address = source?.url ?? image_url?.url ?? image_url ?? file_url;
    const stored = file_id ?? file?.file_id ?? source?.file_id ?? (String(type) === "item_reference" || undefined);
    if (stored || (address && !String(address).startsWith("data:"))) return "content by reference";
    const nested = fetchedContent(block.content) ?? fetchedContent(block.output) ?? fetchedContent(source?.content);
    if (nested) return nested;
  }
  return undefined;
}

const TICKS_PER_USD = 1e10;

/** What a reply says that it cost, in dollars: OpenRouter's `cost`, or xAI's ticks. */
export function statedCost(usage: Body): number | undefined {
  const amount = (value: unknown): number | undefined =>
    typeof value === "number" && value >= 0 && value < 100_000 ? value : undefined;
  const cost = amount(usage.cost) ?? amount(Number(usage.cost_in_usd_ticks ?? Number.NaN) / TICKS_PER_USD);
  // With the user's own key for the model's maker, `cost` is only the reseller's fee.
  const upstream = usage.is_byok ? amount((usage.cost_details as Body | null)?.upstream_inference_cost) : 0;
  return cost === undefined || upstream === undefined ? undefined : cost + upstream;
}

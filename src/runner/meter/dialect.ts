import type { Tokens } from "../../protocol/usage.ts";

export type Body = Record<string, unknown>;

/** One provider API, as far as the meter has to understand it. */
export interface Dialect {
  /** The one route that is forwarded, after `/v1`. */
  route: string;
  authorise(headers: Headers, key: string): void;
  /** Bounds the request's output and makes sure that usage is reported. Gives the bound, or throws to refuse it. */
  prepare(body: Body): number;
  /** Finds usage in a whole reply, or in one event of a streamed one. */
  usageIn(reply: Body): Tokens | undefined;
}

import type { Derivation } from "../follower.ts";

/** A record that may bear on a query. The store that names it may be behind, or hold anything. */
export interface Lead {
  id: string;
  /** Higher is closer, on a scale of the store's own. */
  score: number;
}

/** A projection that finds records by meaning. */
export interface SemanticStore extends Derivation {
  search(query: string, scopes: string[] | undefined, limit: number, signal: AbortSignal): Promise<Lead[]>;
}

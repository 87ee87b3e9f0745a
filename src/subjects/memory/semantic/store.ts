import type { Derivation } from "../follower.ts";

/** A projection that finds records by meaning. */
export interface SemanticStore extends Derivation {
  /** Gives ids, best first. They are only leads: the store may be behind, or hold anything. */
  search(query: string, scopes: string[] | undefined, limit: number, signal: AbortSignal): Promise<string[]>;
}

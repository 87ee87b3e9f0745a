import { ColibriError } from "./errors.ts";
import type { Scope } from "./scopes.ts";

/** Who is at the other end of a connection. */
export interface Identity {
  /** Who to name in the record. */
  name: string;
  scopes: ReadonlySet<Scope>;
  /** The attempt that a runner or an agent is bound to. */
  attempt?: string;
  /** For a connection through the gateway: the id of its token, and where it comes from. */
  token?: string;
  address?: string;
}

/** The other end of a connection, as handlers see it. */
export interface Caller extends Identity {
  /** Aborts when the connection closes. */
  readonly signal: AbortSignal;
  /** Sends an encoded frame that answers no request. */
  push(frame: string): void;
  /** Resolves once the other end has taken all that was sent. */
  drained(): Promise<void>;
}

export function requireScope(caller: Caller, scope: Scope, action: string): void {
  if (!caller.scopes.has(scope)) throw new ColibriError("FORBIDDEN", `${action} needs the ${scope} scope.`);
}

import type { Calls, Client } from "../../ground/client/client.ts";
import type { Params } from "../../ground/protocol/methods.ts";

export type Connect = () => Promise<Client>;

/** Connections that have given up every scope but these before anything else is sent on them. */
export function narrowed(connect: Connect, scopes: Params<"connection.narrow">["scopes"]): Connect {
  return async () => {
    const client = await connect();
    await client.call("connection.narrow", { scopes }).catch((error: unknown) => {
      client.close();
      throw error;
    });
    return client;
  };
}

/**
 * Makes each call on a connection of its own, and never twice. So a call fails at once while the daemon is down, and
 * the next one works when it is back. When `signal` aborts, the daemon sees the caller leave.
 */
export function singleCalls(connect: Connect, signal?: AbortSignal): Calls {
  return {
    async call(method, ...params) {
      const client = await connect();
      const close = (): void => client.close();
      signal?.addEventListener("abort", close);
      try {
        signal?.throwIfAborted();
        return await client.call(method, ...params);
      } finally {
        signal?.removeEventListener("abort", close);
        close();
      }
    },
  };
}

import { hasCode } from "../protocol/errors.ts";
import type { MethodName, Result } from "../protocol/methods.ts";
import type { CallArguments, Calls, Client } from "./client.ts";

const FIRST_DELAY_MS = 25;
const LONGEST_DELAY_MS = 1000;

/** Whether a connection failed in a way that may pass. A network that stalls makes a gateway time out the sign-in. */
export const isOutOfReach = (error: unknown): boolean =>
  (["UNAVAILABLE", "DISCONNECTED", "TIMEOUT"] as const).some((code) => hasCode(error, code));

/**
 * A connection that outlasts the daemon: a call waits while it is down, and is sent again after a restart.
 * Use it only for calls that are safe to repeat.
 */
export class Link implements Calls {
  private current?: Promise<Client>;
  private closed = false;
  private readonly open: () => Promise<Client>;

  /** `open` makes a connection that is ready for use. Any error of its but a missing daemon fails the waiting calls. */
  constructor(open: () => Promise<Client>) {
    this.open = open;
  }

  call<Name extends MethodName>(method: Name, ...[params]: CallArguments<Name>): Promise<Result<Name>> {
    return this.request(method, params) as Promise<Result<Name>>;
  }

  async request(method: string, params?: unknown): Promise<unknown> {
    for (;;) {
      const client = await this.connected();
      try {
        return await client.request(method, params);
      } catch (error) {
        if (this.closed || !hasCode(error, "DISCONNECTED")) throw error;
        await client.closed;
      }
    }
  }

  connected(): Promise<Client> {
    this.current ??= this.reconnect();
    return this.current;
  }

  close(): void {
    this.closed = true;
    this.current?.then(
      (client) => client.close(),
      () => {},
    );
  }

  private async reconnect(): Promise<Client> {
    for (let delay = FIRST_DELAY_MS; ; delay = Math.min(delay * 2, LONGEST_DELAY_MS)) {
      try {
        const client = await this.open();
        void client.closed.then(() => {
          if (!this.closed) this.current = undefined;
        });
        return client;
      } catch (error) {
        if (this.closed || !isOutOfReach(error)) throw error;
        await new Promise((resolve) => setTimeout(resolve, delay));
      }
    }
  }
}

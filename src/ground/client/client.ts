import { ColibriError } from "../protocol/errors.ts";
import type { EventName, LoggedEvent } from "../protocol/events.ts";
import type { EventFrame, RequestId, ResponseFrame } from "../protocol/frames.ts";
import type { MethodName, Params, Result } from "../protocol/methods.ts";

/** An open connection that carries encoded frames. */
export interface Transport {
  send(frame: string): void;
  close(): void;
}

export interface TransportHandler {
  receive(frame: string): void;
  closed(): void;
}

/** Opens a transport, or rejects with `UNAVAILABLE`. */
export type Dial = (handler: TransportHandler) => Promise<Transport>;

/** Params may be left out where none is required. */
export type CallArguments<Name extends MethodName> =
  Record<string, never> extends Params<Name> ? [params?: Params<Name>] : [params: Params<Name>];

/** Anything that methods can be called on. */
export interface Calls {
  call<Name extends MethodName>(method: Name, ...params: CallArguments<Name>): Promise<Result<Name>>;
}

interface Pending {
  resolve(payload: unknown): void;
  reject(error: ColibriError): void;
}

/** One connection to the daemon. Calls may overlap, and their writes apply in the order made. */
export class Client implements Calls {
  /** Resolves when the connection has closed, from either end. */
  readonly closed: Promise<void>;
  private transport?: Transport;
  private lastId = 0;
  private onEvent?: (event: LoggedEvent) => void;
  private markClosed = (): void => {};
  private readonly pending = new Map<RequestId, Pending>();

  private constructor() {
    this.closed = new Promise((resolve) => {
      this.markClosed = resolve;
    });
  }

  static async open(dial: Dial): Promise<Client> {
    const client = new Client();
    let open = true;
    const transport = await dial({
      receive: (frame) => client.receive(frame),
      closed() {
        open = false;
        client.disconnect();
      },
    });
    if (open) client.transport = transport;
    return client;
  }

  call<Name extends MethodName>(method: Name, ...[params]: CallArguments<Name>): Promise<Result<Name>> {
    return this.request(method, params) as Promise<Result<Name>>;
  }

  /** Calls a method whose name is known only at run time. */
  request(method: string, params?: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (!this.transport) throw disconnected();
      const id = ++this.lastId;
      this.pending.set(id, { resolve, reject });
      this.transport.send(JSON.stringify({ type: "req", id, method, params }));
    });
  }

  /** Delivers each event after `after` once and in order, and gives the sequence number that it starts from. */
  async subscribe(
    options: { after?: number; events?: EventName[] },
    listener: (event: LoggedEvent) => void,
  ): Promise<number> {
    this.onEvent = listener;
    return (await this.call("events.subscribe", options)).seq;
  }

  close(): void {
    this.transport?.close();
    this.disconnect();
  }

  private receive(text: string): void {
    const frame: ResponseFrame | EventFrame = JSON.parse(text);
    if (frame.type === "event") {
      this.onEvent?.(frame as LoggedEvent);
    } else if (frame.id !== null) {
      const pending = this.pending.get(frame.id);
      this.pending.delete(frame.id);
      if (frame.ok) pending?.resolve(frame.payload);
      else pending?.reject(new ColibriError(frame.error.code, frame.error.message));
    } else if (!frame.ok) {
      // The daemon could not tell which request this was, so no reply that is still due can be counted on.
      this.rejectPending(new ColibriError(frame.error.code, frame.error.message));
    }
  }

  private disconnect(): void {
    this.transport = undefined;
    this.rejectPending(disconnected());
    this.markClosed();
  }

  private rejectPending(error: ColibriError): void {
    for (const pending of this.pending.values()) pending.reject(error);
    this.pending.clear();
  }
}

function disconnected(): ColibriError {
  return new ColibriError("DISCONNECTED", "The connection to the daemon closed.");
}

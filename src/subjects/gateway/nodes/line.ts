import type { Clock } from "../../../ground/host/clock.ts";
import type { Caller } from "../../../ground/protocol/caller.ts";
import { ColibriError, type ErrorCode } from "../../../ground/protocol/errors.ts";
import type { Order } from "../../../ground/protocol/methods/nodes.ts";
import type { ParsedParams } from "../../../ground/protocol/methods.ts";

/** Lets a node that ends an order at its deadline say so itself. */
const TRANSIT_MS = 1000;
/** The errors that a node may pass on as they are. Any other would make a client misjudge its own connection. */
const PASSED_ON: ErrorCode[] = ["INVALID_PARAMS", "FORBIDDEN", "NOT_FOUND", "CONFLICT", "LIMIT_EXCEEDED", "TIMEOUT"];

interface Sent {
  result: Promise<unknown>;
  resolve(payload: unknown): void;
  reject(error: ColibriError): void;
}

/** A connected node. It asks for its orders one by one, and gives their results in any order. */
export class Line {
  readonly caller: Caller;
  private lost?: ColibriError;
  private queue: Order[] = [];
  private take?: (order: Order) => void;
  private readonly sent = new Map<string, Sent>();
  private readonly name: string;
  private readonly clock: Clock;

  constructor(name: string, caller: Caller, clock: Clock) {
    this.name = name;
    this.caller = caller;
    this.clock = clock;
  }

  /** An order that is under way is joined, not sent again. */
  order(order: Order): Promise<unknown> {
    if (this.lost) return Promise.reject(this.lost);
    const earlier = this.sent.get(order.id);
    if (earlier) return earlier.result;
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const late = `Node ${this.name} did not finish ${order.command} in ${order.timeoutMs} ms. It may have had effects.`;
    const expire = (): void => reject(new ColibriError("TIMEOUT", late));
    const cancel = order.timeoutMs === undefined ? undefined : this.clock.after(order.timeoutMs + TRANSIT_MS, expire);
    const result = promise.finally(() => {
      cancel?.();
      this.sent.delete(order.id);
      this.queue = this.queue.filter((queued) => queued !== order);
    });
    this.sent.set(order.id, { result, resolve, reject });
    if (this.take) this.take(order);
    else this.queue.push(order);
    this.take = undefined;
    return result;
  }

  next(): Order | Promise<Order> {
    return (
      this.queue.shift() ??
      new Promise((resolve) => {
        this.take = resolve;
      })
    );
  }

  finish({ id, payload, error }: ParsedParams<"node.result">): void {
    const code = PASSED_ON.find((known) => known === error?.code) ?? "INTERNAL";
    if (error) this.sent.get(id)?.reject(new ColibriError(code, `Node ${this.name}: ${error.message}`));
    else this.sent.get(id)?.resolve(payload);
  }

  cut(): void {
    const lost = `The connection to node ${this.name} was lost. The command may have had effects.`;
    this.lost = new ColibriError("UNAVAILABLE", lost);
    for (const { reject } of this.sent.values()) reject(this.lost);
  }
}

import type { StartOptions } from "../box.ts";
import type { HarnessContext } from "./harness.ts";
import { JsonProcess } from "./json-process.ts";

const METHOD_NOT_FOUND = -32601;

interface Message {
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; data?: unknown };
}

/** Each takes the params of a request or a notification, and gives the result. */
type RpcHandlers = Record<string, (params: never) => unknown>;

/** JSON-RPC in both directions with an agent. The protocol's SDK does this too, but loads zod into every runner. */
export class RpcProcess {
  readonly child: JsonProcess<Message>;
  private readonly pending = new Map<Message["id"], PromiseWithResolvers<unknown>>();
  private lastId = 0;

  constructor(context: HarnessContext, argv: string[], options: StartOptions, handlers: RpcHandlers) {
    this.child = new JsonProcess(context, argv, options, ({ id, method, params, result, error }) => {
      if (method === undefined) {
        const pending = this.pending.get(id);
        this.pending.delete(id);
        if (error) pending?.reject(new Error(`${error.message} ${JSON.stringify(error.data) ?? ""}`.trim()));
        else pending?.resolve(result);
        return;
      }
      const reply = (outcome: object): void => {
        if (id !== undefined) this.child.send({ jsonrpc: "2.0", id, ...outcome });
      };
      const handler = Object.hasOwn(handlers, method) ? handlers[method] : undefined;
      if (!handler) return reply({ error: { code: METHOD_NOT_FOUND, message: `${method} is not offered.` } });
      Promise.try(handler, params as never).then(
        (value) => reply({ result: value }),
        (failed: Error) => reply({ error: { code: -32603, message: failed.message } }),
      );
    });
  }

  /** Rejects with the agent's error, or when the agent ends. */
  request<Result>(method: string, params: object): Promise<Result> {
    const pending = Promise.withResolvers<unknown>();
    this.pending.set(++this.lastId, pending);
    this.child.send({ jsonrpc: "2.0", id: this.lastId, method, params });
    void this.child.ended.then(({ detail }) => pending.reject(new Error(detail)));
    return pending.promise as Promise<Result>;
  }
}

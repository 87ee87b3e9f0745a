import { PassThrough } from "node:stream";
import type { JSONRPCMessage } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const LINGER_MS = 2000;

/** The SDK drops what is unanswered when its input closes, so `printf … | colibri-mcp` would print nothing. */
export class LingeringTransport extends StdioServerTransport {
  /** Resolves once the input has closed and every request has its reply, or has had a moment to get one. */
  readonly finished: Promise<void>;
  private readonly due = new Set<unknown>();
  private ended = false;
  private readonly finish: () => void;

  constructor() {
    const input = new PassThrough();
    super(input);
    ({ promise: this.finished, resolve: this.finish } = Promise.withResolvers<void>());
    process.stdin.pipe(input, { end: false });
    process.stdin.once("close", () =>
      setImmediate(() => {
        this.ended = true;
        setTimeout(this.finish, this.due.size > 0 ? LINGER_MS : 0);
      }),
    );
  }

  override start(): Promise<void> {
    const receive = this.onmessage;
    this.onmessage = (message) => {
      if ("method" in message && "id" in message) this.due.add(message.id);
      receive?.(message);
    };
    return super.start();
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    await super.send(message);
    if (!("method" in message)) this.due.delete(message.id);
    if (this.ended && this.due.size === 0) this.finish();
  }

  /** The SDK closes it when a message is too large or the output breaks. */
  override async close(): Promise<void> {
    await super.close();
    this.finish();
  }
}

import type { Socket } from "bun";

/** Holds what a Bun socket could not take yet, and sends it on in order. Call `drain` from the socket's handler. */
export class SocketWriter {
  /** Bytes that the other end has not taken. */
  backlog = 0;
  private queue: Uint8Array[] = [];
  private waiting: (() => void)[] = [];
  private readonly socket: Socket<unknown>;

  constructor(socket: Socket<unknown>) {
    this.socket = socket;
  }

  write(data: string | Uint8Array): void {
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    const sent = this.queue.length === 0 ? Math.max(0, this.socket.write(bytes)) : 0;
    if (sent === bytes.length) return;
    this.queue.push(typeof data === "string" ? bytes.subarray(sent) : new Uint8Array(bytes.subarray(sent)));
    this.backlog += bytes.length - sent;
  }

  drain(): void {
    for (let bytes = this.queue[0]; bytes; bytes = this.queue[0]) {
      const sent = Math.max(0, this.socket.write(bytes));
      this.backlog -= sent;
      if (sent < bytes.length) {
        this.queue[0] = bytes.subarray(sent);
        return;
      }
      this.queue.shift();
    }
    this.discard();
  }

  /** Resolves when the backlog has been sent or discarded. */
  drained(): Promise<void> {
    return this.backlog === 0 ? Promise.resolve() : new Promise((resolve) => this.waiting.push(resolve));
  }

  discard(): void {
    this.queue = [];
    this.backlog = 0;
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}

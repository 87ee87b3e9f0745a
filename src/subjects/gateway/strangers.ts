/** A connection that has yet to sign in: a WebSocket, or one that is being sent a plain reply. */
export interface Stranger {
  readonly address: string;
  /** Its first frame has come, and is being looked at. */
  readonly greeted?: boolean;
  drop(): void;
}

/**
 * Bun's server has one frame limit for all, and shows nothing of a frame until it is whole. Each connection that has
 * yet to sign in can thus hold a frame of the full size, and only their number can be bounded.
 */
const MOST_STRANGERS = 32;
const PIECE_BYTES = 64 * 1024;

export class Strangers {
  private readonly present = new Set<Stranger>();

  /**
   * Makes room for one more. The one that goes has been silent longest at the address with the most such, so that idle
   * connections keep no one out, and a flood from one address puts out only its own.
   */
  add(stranger: Stranger): void {
    if (this.present.size >= MOST_STRANGERS) {
      const silent = [...this.present].filter(({ greeted }) => !greeted);
      const [crowd] = [...Map.groupBy(silent, ({ address }) => address).values()].sort((a, b) => b.length - a.length);
      crowd?.[0]?.drop();
    }
    this.present.add(stranger);
  }

  remove(stranger: Stranger): void {
    this.present.delete(stranger);
  }

  /** Sends a plain reply as fast as it is read, and then ends its connection, which counts as a stranger until then. */
  async reply(address: string, request: Request, response: Response): Promise<Response> {
    const { status, headers } = response;
    headers.set("connection", "close");
    if (!response.body || request.method === "HEAD") return response;
    let rest = await response.bytes();
    let drop = (): void => {};
    const leave = (): void => this.remove(stranger);
    const stranger = { address, drop: () => drop() };
    const body = new ReadableStream<Uint8Array>({
      start(sink) {
        drop = () => {
          leave();
          sink.error();
        };
      },
      pull(sink) {
        sink.enqueue(rest.subarray(0, PIECE_BYTES));
        rest = rest.subarray(PIECE_BYTES);
        if (rest.length > 0) return;
        leave();
        sink.close();
      },
      cancel: leave,
    });
    this.add(stranger);
    return new Response(body, { status, headers });
  }
}

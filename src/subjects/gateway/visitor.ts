import type { ServerWebSocket } from "bun";
import type { Peer, PeerHandler } from "../../ground/host/line-server.ts";
import { VERSION } from "../../ground/host/self.ts";
import { ColibriError, toWireError } from "../../ground/protocol/errors.ts";
import { parseRequest, type RequestFrame, type RequestId, type ResponseFrame } from "../../ground/protocol/frames.ts";
import { describeIssues } from "../../ground/protocol/issues.ts";
import { gatewayMethods } from "../../ground/protocol/methods/gateway.ts";
import type { Gateway } from "./gateway.ts";
import { identityOf } from "./tokens.ts";

const MAX_FIRST_FRAME_BYTES = 64 * 1024;
const FIRST_FRAME_DEADLINE_MS = 10_000;
const PING_MS = 10_000;
const MOST_UNANSWERED_PINGS = 3;
const NORMAL_CLOSE = 1000;
const POLICY_VIOLATION = 1008;

/** One WebSocket. It reaches the method table only once its first frame has shown a token that is in force. */
export class Visitor implements Peer {
  readonly address: string;
  /** Whether its first frame has come. */
  greeted = false;
  private socket?: ServerWebSocket<Visitor>;
  private handler?: PeerHandler;
  private waiting: (() => void)[] = [];
  private readonly gone = new AbortController();
  private release = (): void => {};
  private unanswered = 0;
  private stopPinging = (): void => {};
  private readonly gateway: Gateway;

  constructor(gateway: Gateway, address: string) {
    this.gateway = gateway;
    this.address = address;
  }

  private get isAdmitted(): boolean {
    return this.handler !== undefined;
  }

  opened(socket: ServerWebSocket<Visitor>): void {
    this.socket = socket;
    this.release = this.gateway.ground.clock.after(FIRST_FRAME_DEADLINE_MS, () =>
      this.throwOut(new ColibriError("TIMEOUT", "No connect frame came in time.")),
    );
    this.keepPinging();
  }

  heard(): void {
    this.unanswered = 0;
  }

  receive(text: string): void {
    if (this.gone.signal.aborted) return;
    this.heard();
    if (this.handler) {
      this.handler.receive(text);
    } else if (Buffer.byteLength(text) > MAX_FIRST_FRAME_BYTES) {
      const limit = `The first frame may take at most ${MAX_FIRST_FRAME_BYTES} bytes.`;
      this.throwOut(new ColibriError("FRAME_TOO_LARGE", limit));
    } else if (this.greeted) {
      this.turnAway(null, new ColibriError("UNAUTHENTICATED", "Wait for the reply to connect."));
    } else {
      this.greeted = true;
      this.release();
      const parsed = parseRequest(text);
      if ("error" in parsed) this.turnAway(parsed.id, parsed.error);
      else void this.greet(parsed.request);
    }
  }

  send(frame: string): void {
    this.socket?.send(frame);
  }

  drained(): Promise<void> {
    if (this.gone.signal.aborted || !this.socket?.getBufferedAmount()) return Promise.resolve();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  drain(): void {
    this.heard();
    if (this.gone.signal.aborted || !this.socket?.getBufferedAmount()) for (const go of this.waiting.splice(0)) go();
  }

  /** The server answers each ping by itself, and a stranger must not make it hoard those answers. */
  pinged(): void {
    this.heard();
    if (!this.isAdmitted && this.socket?.getBufferedAmount()) this.drop();
  }

  /** Ends it with no closing handshake, during which the server would keep what it had received. */
  drop(): void {
    this.socket?.terminate();
    this.closed();
  }

  close(code = NORMAL_CLOSE): void {
    this.socket?.close(code);
    this.closed();
  }

  closed(): void {
    if (this.gone.signal.aborted) return;
    this.gone.abort();
    this.gateway.strangers.remove(this);
    this.release();
    this.stopPinging();
    this.drain();
    this.handler?.closed();
  }

  /** The server's own idle timeout starts again at each frame that is sent, so it never ends a client that gets events. */
  private keepPinging(): void {
    this.stopPinging = this.gateway.ground.clock.after(PING_MS, () => {
      if (this.unanswered++ >= MOST_UNANSWERED_PINGS) return this.drop();
      this.socket?.ping();
      this.keepPinging();
    });
  }

  /** With a token this does not yield, so requests may follow `connect` without waiting for its reply. */
  private async greet({ id, method, params }: RequestFrame): Promise<void> {
    const { access, accept, pairings } = this.gateway;
    try {
      if (method !== "connect") throw new ColibriError("UNAUTHENTICATED", "The first request must be connect.");
      const parsed = gatewayMethods.connect.params.safeParse(params);
      if (!parsed.success) throw new ColibriError("INVALID_PARAMS", `connect: ${describeIssues(parsed.error)}`);
      const shown = parsed.data;
      if ("pair" in shown) {
        await pairings.request(shown.pair, this.address, this.gone.signal);
        this.reply({ type: "res", id, ok: true, payload: { version: VERSION, scopes: [] } });
        return this.close();
      }
      const secret = "token" in shown ? shown.token : await access.exchange(shown.code, this.address);
      if (this.gone.signal.aborted) return;
      const token = access.check(secret, this.address);
      const identity = { ...identityOf(token), address: this.address };
      this.release = access.hold(token, () => this.close(POLICY_VIOLATION));
      this.handler = accept(this, identity);
      this.gateway.strangers.remove(this);
      const payload = {
        version: VERSION,
        scopes: [...identity.scopes],
        token: "code" in shown ? secret : undefined,
        expiresAt: token.expires_at ?? undefined,
      };
      this.reply({ type: "res", id, ok: true, payload });
    } catch (error) {
      this.turnAway(id, error);
    }
  }

  private turnAway(id: RequestId | null, error: unknown): void {
    this.reply({ type: "res", id, ok: false, error: toWireError(error) });
    this.close(POLICY_VIOLATION);
  }

  /** Turns away one that may have sent much. The server sends the reply only once the present callback is over. */
  private throwOut(error: ColibriError): void {
    this.reply({ type: "res", id: null, ok: false, error: toWireError(error) });
    this.closed();
    setImmediate(() => this.drop());
  }

  private reply(frame: ResponseFrame): void {
    this.send(JSON.stringify(frame));
  }
}

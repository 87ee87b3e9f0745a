import { hostname } from "node:os";
import type { Server } from "bun";
import type { GatewayConfig } from "../../ground/config/sections/gateway.ts";
import type { Peer, PeerHandler } from "../../ground/host/line-server.ts";
import { Turns } from "../../ground/host/turns.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { gatewayAddress, isLoopback } from "../../ground/protocol/addresses.ts";
import type { Identity } from "../../ground/protocol/caller.ts";
import { ColibriError, messageOf } from "../../ground/protocol/errors.ts";
import { MAX_FRAME_BYTES } from "../../ground/protocol/frames.ts";
import type { Listening } from "../../ground/protocol/methods/gateway.ts";
import { Access } from "./access.ts";
import type { Tls } from "./certificate.ts";
import { foreignSign } from "./origins.ts";
import { Pairings } from "./pairings.ts";
import { Strangers } from "./strangers.ts";
import { Visitor } from "./visitor.ts";

/** A client that leaves more than this unread is dropped. */
const MAX_BACKLOG_BYTES = 16 * 1024 * 1024;
const SERVICE_RESTART = 1012;

/** Serves the method table to a peer. */
export type Accept = (peer: Peer, identity: Identity) => PeerHandler;

/** Answers a plain GET, or gives undefined for a path that is not its own. Whatever it serves is public. */
export type Pages = (request: Request) => Promise<Response | undefined>;

/** The daemon's one network listener. */
export class Gateway {
  readonly ground: Ground;
  readonly accept: Accept;
  readonly access: Access;
  readonly pairings: Pairings;
  readonly visitors = new Set<Visitor>();
  readonly strangers = new Strangers();
  /** Why it is not listening as the config says. */
  problem?: string;
  private open?: { server: Server<Visitor>; tls?: Tls; settings: string };
  /** Set once the operator has asked for it by hand. */
  private asked?: { port?: number };
  private readonly turns = new Turns();
  private stopped = false;
  private readonly pages?: Pages;

  constructor(ground: Ground, accept: Accept, pages?: Pages) {
    this.ground = ground;
    this.accept = accept;
    this.pages = pages;
    this.access = new Access(ground);
    this.pairings = new Pairings(this);
  }

  get listening(): Listening | undefined {
    if (!this.open) return undefined;
    const { server, tls } = this.open;
    const { bind, url, mode } = this.ground.config.current.gateway;
    const host = /^(0\.0\.0\.0|::)$/.test(bind) ? hostname() : bind.includes(":") ? `[${bind}]` : bind;
    const own = `${tls ? "wss" : "ws"}://${host}:${server.port}`;
    return { url: gatewayAddress((mode !== "remote" && url) || own), fingerprint: tls?.fingerprint };
  }

  /** The port that the operator named in place of the config's. */
  get askedPort(): number | undefined {
    return this.asked?.port;
  }

  /** What a runner elsewhere must pin, in PEM. */
  get certificate(): string | undefined {
    return this.open?.tls?.fingerprint && this.open.tls.cert;
  }

  /** `action` is what cannot be done without it. */
  require(action: string): Listening {
    if (this.listening) return this.listening;
    const cause = this.problem ?? `Set gateway.mode = "local" in ${this.ground.paths.config}.`;
    throw new ColibriError("UNAVAILABLE", `No gateway is running, so there is no ${action}. ${cause}`);
  }

  /** Starts, moves or ends the listener to match the config, or what the operator `asked` for by hand. */
  adjust(asked?: { port?: number }): Promise<void> {
    return this.turns.take(() => this.listenAs(asked && { port: asked.port ?? this.asked?.port }));
  }

  stop(): Promise<void> {
    this.stopped = true;
    return this.adjust();
  }

  private async listenAs(asked = this.asked): Promise<void> {
    const configured = this.ground.config.current.gateway;
    const config = { ...configured, port: asked?.port ?? configured.port };
    const { mode, bind, port, tunnel, tls_cert, tls_key } = config;
    const settings = JSON.stringify([bind, port, tunnel, tls_cert, tls_key]);
    const wanted = !this.stopped && (mode === "local" || asked !== undefined);
    this.problem = undefined;
    if (!wanted || settings !== this.open?.settings) this.close();
    try {
      if (wanted && !this.open) {
        const needsTls = tls_cert !== undefined || !(isLoopback(bind) || tunnel);
        const tls = needsTls
          ? await (await import("./certificate.ts")).loadTls(config, this.ground.paths.state)
          : undefined;
        this.open = { server: this.serve(config, tls), tls, settings };
        this.ground.log.info("The gateway is listening", this.listening);
      }
      this.asked = asked;
    } catch (error) {
      this.problem = `The gateway cannot listen on ${bind} port ${port}: ${messageOf(error)}`;
      throw new ColibriError("INVALID_CONFIG", this.problem);
    }
  }

  private close(): void {
    for (const visitor of this.visitors) visitor.close(SERVICE_RESTART);
    void this.open?.server.stop(true);
    this.open = undefined;
  }

  private serve({ bind, port }: GatewayConfig, tls?: Tls): Server<Visitor> {
    return Bun.serve<Visitor>({
      hostname: bind,
      port,
      tls: tls && { cert: tls.cert, key: tls.key },
      development: false,
      reusePort: false,
      maxRequestBodySize: 1024,
      fetch: async (request, server) => {
        const address = server.requestIP(request)?.address ?? "";
        const response = await this.answer(request, server, address);
        return response && this.strangers.reply(address, request, response);
      },
      websocket: {
        maxPayloadLength: MAX_FRAME_BYTES,
        backpressureLimit: MAX_BACKLOG_BYTES,
        closeOnBackpressureLimit: true,
        open: (socket) => {
          this.strangers.add(socket.data);
          this.visitors.add(socket.data);
          socket.data.opened(socket);
        },
        message: (socket, message) => socket.data.receive(String(message)),
        ping: (socket) => socket.data.pinged(),
        pong: (socket) => socket.data.heard(),
        drain: (socket) => socket.data.drain(),
        close: (socket) => {
          this.visitors.delete(socket.data);
          socket.data.closed();
        },
      },
    });
  }

  private async answer(request: Request, server: Server<Visitor>, address: string): Promise<Response | undefined> {
    const refuse = (status: number, text: string): Response => new Response(`${text}\n`, { status });
    const sign = foreignSign(request, this.ground.config.current.gateway);
    if (sign) return refuse(403, sign);
    if (request.method !== "GET" && request.method !== "HEAD") return refuse(405, "Methods go over WebSocket.");
    if (!request.headers.has("upgrade")) return (await this.pages?.(request)) ?? refuse(404, "Nothing is here.");
    return server.upgrade(request, { data: new Visitor(this, address) }) ? undefined : refuse(400, "Not a WebSocket.");
  }
}

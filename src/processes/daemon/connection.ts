import { z } from "zod";
import type { Peer, PeerHandler } from "../../ground/host/line-server.ts";
import { explainDamage } from "../../ground/ledger/damage.ts";
import type { Change } from "../../ground/ledger/ledger.ts";
import type { Ground, Handler, Handlers } from "../../ground/ledger/subject.ts";
import type { Caller, Identity } from "../../ground/protocol/caller.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { ColibriError, toWireError } from "../../ground/protocol/errors.ts";
import { parseRequest, type RequestFrame, type RequestId, type ResponseFrame } from "../../ground/protocol/frames.ts";
import { describeIssues } from "../../ground/protocol/issues.ts";
import type { Method } from "../../ground/protocol/method.ts";
import { type MethodName, methods, type ParsedParams } from "../../ground/protocol/methods.ts";
import type { Scope } from "../../ground/protocol/scopes.ts";

/** What one connection's unanswered requests may hold, counting each as its text and a fixed overhead. */
const MAX_PENDING_BYTES = 128 * 1024 * 1024;
const REQUEST_OVERHEAD_BYTES = 1024;

const parsers = new Map<Method, z.ZodType>();

/** Compiled on a method's first call. */
const parserOf = (method: Method): z.ZodType => parsers.getOrInsertComputed(method, ({ params }) => z.compile(params));

/** Serves the method table to one peer, over any transport: parse, authorise, validate, run, reply. */
export class Connection implements Caller, PeerHandler {
  name: string;
  scopes: ReadonlySet<Scope>;
  attempt?: string;
  readonly token?: string;
  readonly address?: string;
  private readonly abort = new AbortController();
  readonly signal: AbortSignal = this.abort.signal;
  private pendingBytes = 0;
  private inputEnded = false;
  /** Set while an earlier request is preparing its change, which later writes must not overtake. */
  private earlierWrites?: Promise<unknown>;
  private readonly ground: Ground;
  private readonly handlers: Handlers;
  private readonly peer: Peer;

  constructor(ground: Ground, handlers: Handlers, peer: Peer, identity: Identity) {
    this.ground = ground;
    this.handlers = handlers;
    this.peer = peer;
    this.name = identity.name;
    this.scopes = identity.scopes;
    this.token = identity.token;
    this.address = identity.address;
    this.attempt = identity.attempt;
  }

  push(frame: string): void {
    this.peer.send(frame);
  }

  drained(): Promise<void> {
    return this.peer.drained();
  }

  receive(text: string): void {
    const parsed = parseRequest(text);
    if ("error" in parsed) this.refuse(parsed.id, parsed.error);
    else void this.answer(parsed.request, text.length + REQUEST_OVERHEAD_BYTES);
  }

  /** Replies that are due still go out, as `printf … | nc -U` expects. A runner's long wait is not one of them. */
  ended(): void {
    this.inputEnded = true;
    if (this.pendingBytes === 0 || this.attempt !== undefined) this.peer.close();
  }

  closed(): void {
    this.abort.abort(new ColibriError("DISCONNECTED", "The connection closed."));
  }

  private async answer(request: RequestFrame, bytes: number): Promise<void> {
    this.pendingBytes += bytes;
    try {
      if (this.pendingBytes > MAX_PENDING_BYTES) {
        throw new ColibriError("LIMIT_EXCEEDED", "Too many requests are unanswered. Read some replies first.");
      }
      this.reply({ type: "res", id: request.id, ok: true, payload: await this.serve(request) });
    } catch (thrown) {
      const error = explainDamage(this.ground.paths.ledger, thrown);
      if (!(thrown instanceof ColibriError))
        this.ground.log.error("A request failed", error, { method: request.method });
      this.refuse(request.id, error);
    }
    this.pendingBytes -= bytes;
    if (this.inputEnded) this.ended();
  }

  private serve({ method: name, params: input }: RequestFrame): unknown {
    const handler = Object.hasOwn(this.handlers, name) && (this.handlers[name as MethodName] as Handler<MethodName>);
    if (!handler)
      throw new ColibriError("UNKNOWN_METHOD", `There is no method ${clipEnd(name, 100)}. See: colibri call`);
    const method: Method = methods[name as MethodName];
    if (!method.scopes.some((scope) => this.scopes.has(scope))) {
      throw new ColibriError("FORBIDDEN", `${name} needs the ${method.scopes.join(" or ")} scope.`);
    }
    const parsed = parserOf(method).safeParse(input ?? {});
    if (!parsed.success) throw new ColibriError("INVALID_PARAMS", `${name}: ${describeIssues(parsed.error)}`);
    const params = parsed.data as ParsedParams<MethodName>;

    if ("read" in handler) return handler.read(params, this);
    if ("act" in handler) return handler.act(params, this);
    if ("prepare" in handler) return this.writeInTurn(() => handler.prepare(params, this));
    const change: Change<unknown> = (tx) => handler.write(tx, params, this);
    if (this.earlierWrites) return this.writeInTurn(async () => change);
    return this.ground.ledger.write(change, handler.repeatable);
  }

  private writeInTurn(prepare: () => Promise<Change<unknown>>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const queued: Promise<void> = (this.earlierWrites?.then(prepare) ?? prepare())
        .then((change) => resolve(this.ground.ledger.write(change)), reject)
        .then(() => {
          if (this.earlierWrites === queued) this.earlierWrites = undefined;
        });
      this.earlierWrites = queued;
    });
  }

  private refuse(id: RequestId | null, error: unknown): void {
    const wire = toWireError(error);
    // A daemon that is stopping did nothing with the request. Silence lets the client see the close and send it again.
    if (wire.code !== "DISCONNECTED") this.reply({ type: "res", id, ok: false, error: wire });
  }

  private reply(frame: ResponseFrame): void {
    this.peer.send(JSON.stringify(frame));
  }
}

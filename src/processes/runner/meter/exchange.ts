import type { Dialect } from "../../../ground/protocol/dialects/dialect.ts";
import { Tally } from "../../../ground/protocol/dialects/tally.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { NO_TOKENS } from "../../../ground/protocol/tokens.ts";
import type { Fault, PlanUsage, Tokens, Usage } from "../../../ground/protocol/usage.ts";
import { faultOf, type Refused, refusalIn } from "./faults.ts";
import { planIn } from "./plan.ts";
import type { Size } from "./sizing.ts";

/** The longest that providers let a call run without sending anything. */
const SILENCE_MS = 10 * 60_000;
/** Output is reported this many tokens ahead of itself, so that a call which is lost is not booked too low. */
const PROGRESS_STEP = 256;
/** What a harness needs of a reply's headers to carry on its turn. The rest describe the account. */
const PASSED_BACK = /^((x-)?request-id|x-codex-turn-state|x-reasoning-included|x-models-etag|openai-model)$/;

export type Send = (url: string, init: RequestInit & { headers: Headers }) => Promise<Response>;

/** A request that is ready for its provider. */
export interface ProviderCall {
  dialect: Dialect;
  send: Send;
  url: string;
  model: string;
  headers: Headers;
  body: Uint8Array;
  size: Size;
  streamed: boolean;
  /** Takes the real key out of a text. */
  redact(text: string): string;
  /** Aborts when the agent hangs up or the meter closes. */
  signal: AbortSignal;
}

export type Booking = Omit<Usage, "callId">;

/** Where a call's figures go. */
export interface Books {
  /** What to book if nothing more is heard. With `inputIsFinal`, only the output can still grow. */
  progress(tokens: Tokens, inputIsFinal: boolean): void;
  /** Resolves once the daemon has it. */
  settle(booking: Booking): Promise<void>;
}

export const UNUSED: Booking = { tokens: NO_TOKENS, estimated: false };

export const refusal = (status: number, message: string): Response =>
  Response.json({ type: "error", error: { type: "colibri_meter", message } }, { status });

/** One admitted call, from sending it to booking it. */
class Exchange {
  private readonly call: ProviderCall;
  private readonly books: Books;
  private readonly tally: Tally;
  private readonly giveUp = new AbortController();
  private readonly silence = setTimeout(
    () => this.giveUp.abort(new Error("It sent nothing for ten minutes")),
    SILENCE_MS,
  );
  private settled?: Promise<void>;
  private plan?: PlanUsage;
  private reportedOutput = 0;

  constructor(call: ProviderCall, books: Books) {
    this.call = call;
    this.books = books;
    this.tally = new Tally(call.dialect);
    call.signal.addEventListener("abort", this.hangUp);
  }

  async reply(): Promise<Response> {
    const { call, giveUp } = this;
    const { url, headers, body } = call;
    let upstream: Response;
    try {
      const init = {
        method: "POST",
        headers,
        body,
        redirect: "manual",
        signal: giveUp.signal,
        timeout: false,
      } as const;
      upstream = await call.send(url, init);
    } catch (error) {
      const mayHaveArrived = giveUp.signal.aborted || (error as { code?: string }).code === "ECONNRESET";
      const fault = this.outage(`It could not be reached at ${new URL(url).origin}: ${messageOf(error)}`);
      void this.settle({
        ...(mayHaveArrived ? this.used() : UNUSED),
        fault: { ...fault, unexplained: mayHaveArrived },
      });
      return refusal(502, fault.detail);
    }
    const type = upstream.headers.get("content-type") ?? (call.streamed ? "text/event-stream" : "application/json");
    if (upstream.ok && upstream.body && !type.includes("html")) {
      this.plan = planIn(upstream.headers);
      const passed = [...upstream.headers].filter(([name]) => PASSED_BACK.test(name));
      return this.relay(upstream.body, { ...Object.fromEntries(passed), "content-type": type });
    }

    const text = upstream.ok ? "a web page" : call.redact(await upstream.text().catch(() => ""));
    const fault = this.faultOf({ status: upstream.status, headers: upstream.headers, text });
    void this.settle({ ...UNUSED, fault });
    giveUp.abort();
    if (fault) return refusal(502, fault.detail);
    return new Response(text, {
      status: upstream.status,
      headers: { "content-type": type, "x-should-retry": "false" },
    });
  }

  /**
   * A reply is held back until the model's first output, or to its end if it is not streamed. Up to there a fault is
   * a failed response, which the meter can replace with a new call's.
   */
  private async relay(body: ReadableStream<Uint8Array>, headers: Record<string, string>): Promise<Response> {
    const { call, tally } = this;
    const source = body.getReader();
    const init = { headers };
    const shown = (bytes: Uint8Array): Uint8Array =>
      tally.reading.error ? Buffer.from(call.redact(Buffer.from(bytes).toString())) : bytes;
    let over = false;
    let breach = "It ended before its last event";
    const next = async (): Promise<Uint8Array> => {
      const { value } = await source.read().catch((error: unknown) => {
        breach = messageOf(error);
        return { value: undefined };
      });
      if (value) this.follow(value);
      over = !value || !!tally.reading.error;
      return value ?? new Uint8Array();
    };

    const held: Uint8Array[] = [];
    while (!over && !(call.streamed && tally.reading.produced > 0)) held.push(await next());
    if (over) {
      const fault = await this.conclude(breach, false);
      return fault ? refusal(502, fault.detail) : new Response(shown(Buffer.concat(held)), init);
    }
    const stream = new ReadableStream<Uint8Array>({
      start: (sink) => sink.enqueue(Buffer.concat(held.splice(0))),
      pull: async (sink) => {
        const bytes = await next();
        if (!over) return sink.enqueue(bytes);
        await this.conclude(breach, true);
        // Closing would pass half a reply off as a whole one.
        if (!tally.reading.ended && !tally.reading.error) return sink.error(new Error(breach));
        sink.enqueue(shown(bytes));
        sink.close();
      },
      cancel: this.hangUp,
    });
    return new Response(stream, init);
  }

  private follow(bytes: Uint8Array): void {
    const { call, tally } = this;
    if (this.settled) return;
    this.silence.refresh();
    const wasCounted = tally.counted !== undefined;
    tally.push(bytes);
    if (!call.streamed || tally.reading.final || tally.reading.error) return;
    const { tokens } = tally.use(call.size.expected, call.size.outputTokens);
    const isCounted = tally.counted !== undefined;
    if (isCounted === wasCounted && tokens.output <= this.reportedOutput) return;
    this.reportedOutput = Math.min(tokens.output + PROGRESS_STEP, call.size.outputTokens);
    this.books.progress({ ...tokens, output: this.reportedOutput }, isCounted && call.size.isPlain);
  }

  /** A fault is recorded before the agent sees the end, so that its task is parked and does not fail. */
  private async conclude(breach: string, midReply: boolean): Promise<Fault | undefined> {
    const use = this.used();
    const { error, ended } = this.tally.reading;
    const broken = ended ? undefined : { ...this.outage(`Its reply broke off: ${breach}`), unexplained: true };
    const fault = error ? this.faultOf(refusalIn(this.call.redact(JSON.stringify({ error })))) : broken;
    const recorded = this.settle({ ...use, fault: fault && { ...fault, midReply } });
    if (error) this.giveUp.abort();
    if (fault) await recorded;
    return fault;
  }

  private readonly hangUp = (): void => {
    const use = this.used();
    const isUnseen = use.estimated && !this.call.streamed;
    void this.settle(isUnseen ? { ...use, tokens: this.call.size.expected } : use);
    this.giveUp.abort();
  };

  private used(): Booking {
    this.tally.end();
    return this.tally.use(this.call.size.expected, this.call.size.outputTokens);
  }

  private settle(booking: Booking): Promise<void> {
    if (this.settled) return this.settled;
    clearTimeout(this.silence);
    this.call.signal.removeEventListener("abort", this.hangUp);
    const { counted } = this.tally;
    if (counted) this.call.size.remember(counted);
    this.settled = this.books.settle({ ...booking, ...(this.plan && { plan: this.plan }) });
    return this.settled;
  }

  private outage(detail: string): Fault {
    return { reason: "outage", detail: this.call.redact(detail) };
  }

  private faultOf(refused: Refused): Fault | undefined {
    return faultOf(refused, this.call, Date.now());
  }
}

/**
 * Sends an admitted call, and gives the reply for the agent, which streams through as it arrives. The call is settled
 * exactly once: before this resolves if it failed, and else when the reply ends or `signal` aborts.
 */
export const exchange = (call: ProviderCall, books: Books): Promise<Response> => new Exchange(call, books).reply();

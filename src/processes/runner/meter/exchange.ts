import type { Dialect } from "../../../ground/protocol/dialects/dialect.ts";
import { Tally } from "../../../ground/protocol/dialects/tally.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { NO_TOKENS } from "../../../ground/protocol/tokens.ts";
import type { Fault, Usage } from "../../../ground/protocol/usage.ts";
import { faultInReply, faultOf, saidIn } from "./faults.ts";

/** The longest that providers let a call run without sending anything. */
const SILENCE_MS = 10 * 60_000;
const NO_SUCH_ROUTE = [404, 405];

export type Send = (url: string, init: RequestInit & { headers: Headers }) => Promise<Response>;

/** A request that is ready for its provider. */
export interface Call {
  dialect: Dialect;
  send: Send;
  url: string;
  headers: Headers;
  body: Uint8Array;
  outputBound: number;
  streamed: boolean;
  /** Takes the real key out of a text. */
  redact(text: string): string;
  /** Aborts when the agent hangs up or the meter closes. */
  signal: AbortSignal;
}

export type Booking = Omit<Usage, "callId">;

export const UNUSED: Booking = { tokens: NO_TOKENS, estimated: false };

export const refusal = (status: number, message: string): Response =>
  Response.json({ type: "error", error: { type: "colibri_meter", message } }, { status });

function misaddressed(url: string, status: number, complaint: string): Response {
  const { origin, pathname } = new URL(url);
  const fix = "Check the agent's model, and the provider's api and base_url, which often ends in /v1.";
  return refusal(400, `${origin}${pathname} answered ${status}${saidIn(complaint)}. ${fix}`);
}

/**
 * Sends an admitted call, and gives the reply for the agent, which streams through as it arrives. `book` is called
 * exactly once: before this resolves if the call failed, and else when the reply ends or `signal` aborts.
 */
export async function exchange(call: Call, book: (booking: Booking) => Promise<void>): Promise<Response> {
  const { dialect, url, headers, body, outputBound, redact } = call;
  const tally = new Tally(dialect);
  const giveUp = new AbortController();
  const silence = setTimeout(() => giveUp.abort(new Error("It sent nothing for ten minutes")), SILENCE_MS);
  let booked: Promise<void> | undefined;
  const finish = (booking: () => Booking): Promise<void> => {
    clearTimeout(silence);
    call.signal.removeEventListener("abort", hangUp);
    booked ??= book(booking());
    return booked;
  };
  const used = (): Booking => tally.usage(body.length, outputBound);
  const hangUp = (): void => {
    void finish(() => {
      const { tokens, estimated } = used();
      // A provider finishes a reply that is not streamed, and bills it, whether or not anyone waits.
      return { tokens: estimated && !call.streamed ? { ...tokens, output: outputBound } : tokens, estimated };
    });
    giveUp.abort();
  };
  call.signal.addEventListener("abort", hangUp);
  const outage = (what: string, error: unknown): Fault => ({
    reason: "outage",
    detail: `${what}: ${redact(messageOf(error))}`,
  });

  let upstream: Response;
  try {
    const init = { method: "POST", headers, body, redirect: "manual", signal: giveUp.signal, timeout: false } as const;
    upstream = await call.send(url, init);
  } catch (error) {
    const mayHaveArrived = giveUp.signal.aborted || (error as { code?: string }).code === "ECONNRESET";
    const fault = outage(`It could not be reached at ${new URL(url).origin}`, error);
    void finish(() => ({ ...(mayHaveArrived ? used() : UNUSED), fault }));
    return refusal(502, fault.detail);
  }
  const type = upstream.headers.get("content-type") ?? (call.streamed ? "text/event-stream" : "application/json");
  if (!upstream.ok || !upstream.body) {
    const { status } = upstream;
    const complaint = redact(await upstream.text().catch(() => ""));
    void finish(() => ({ ...UNUSED, fault: faultOf(status, upstream.headers, complaint, Date.now()) }));
    if (status < 400 || NO_SUCH_ROUTE.includes(status)) return misaddressed(url, status, complaint);
    return new Response(complaint, { status, headers: { "content-type": type } });
  }

  if (type.includes("html")) {
    void finish(() => UNUSED);
    giveUp.abort();
    return misaddressed(url, upstream.status, "a web page");
  }

  /** A fault is recorded before the agent sees the end, so that its task is parked and does not fail. */
  const end = async (broken?: Fault): Promise<void> => {
    let fault: Fault | undefined;
    const recorded = finish(() => {
      const booking = used();
      const { error } = tally.reading;
      fault = error ? faultInReply(redact(JSON.stringify(error))) : booking.estimated ? broken : undefined;
      return { ...booking, fault: fault && { ...fault, midReply: true } };
    });
    if (fault) await recorded;
  };
  const shown = (bytes: Uint8Array): Uint8Array =>
    tally.reading.error ? Buffer.from(redact(Buffer.from(bytes).toString())) : bytes;
  const source = upstream.body.getReader();
  const relay = new ReadableStream<Uint8Array>({
    async pull(sink) {
      try {
        const { value } = await source.read();
        if (value) tally.push(value);
        if (!booked) silence.refresh();
        if (!value || tally.reading.error) await end();
        if (!value) sink.close();
        else sink.enqueue(shown(value));
      } catch (error) {
        await end(outage("Its reply broke off", error));
        // Closing would pass half a reply off as a whole one.
        sink.error(error);
      }
    },
    cancel: hangUp,
  });
  // That an unstreamed reply is an error shows only at its end, and its reader waits for that anyway.
  const parts: Uint8Array[] = [];
  const whole = (): TransformStream<Uint8Array, Uint8Array> =>
    new TransformStream({
      transform: (part) => void parts.push(part),
      flush: (sink) => sink.enqueue(shown(Buffer.concat(parts))),
    });
  const reply = call.streamed ? relay : relay.pipeThrough(whole());
  return new Response(reply, { headers: { "content-type": type } });
}

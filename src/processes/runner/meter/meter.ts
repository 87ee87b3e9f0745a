import { randomId } from "../../../ground/host/ids.ts";
import { withoutWindow } from "../../../ground/protocol/agent-spec.ts";
import type { Body } from "../../../ground/protocol/dialects/dialect.ts";
import { chatGptResponses } from "../../../ground/protocol/dialects/openai.ts";
import { dialectOf, urlOf } from "../../../ground/protocol/dialects/table.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Params } from "../../../ground/protocol/methods.ts";
import type { Fault } from "../../../ground/protocol/usage.ts";
import { type Attempt, failure } from "../attempt.ts";
import type { Box } from "../box.ts";
import { timeCall, waitFor } from "../deadline.ts";
import { untilRoom } from "../full-disk.ts";
import { aborted } from "../waiting.ts";
import { inWorkspace } from "./chatgpt.ts";
import { type Booking, type Books, exchange, type ProviderCall, refusal, UNUSED } from "./exchange.ts";
import { mayBeOllama, withinWindow } from "./ollama.ts";
import { Sizing } from "./sizing.ts";

const MAX_BODY_BYTES = 32 * 1024 * 1024;
const USUAL_OUTPUT_BOUND = 32_000;

/** The headers that say what the client is, can read and is in the middle of. None picks an account or a destination. */
const PASSED_ON =
  /^(accept|user-agent|anthropic-(version|beta|dangerous-direct-browser-access)|openai-beta|originator|(session|thread)[-_]id|http-referer|x-(app|title|client-request-id|session-\w+|(stainless|claude-code|codex|openai-internal-codex|openrouter)-.*|openai-subagent))$/;

/** The sandbox's only way to a model. */
export interface Meter {
  /** Its address in the sandbox, without a path. */
  origin: string;
  /** What the harness is given as its key. It is good for this meter alone. */
  key: string;
  /** Whether the last call failed in a way that may clear by itself, as when its agent tired of waiting for admission. */
  faultMayPass(): boolean;
  /** What the last call was answered with, if that was an error. */
  lastError(): Promise<string> | undefined;
  /** Cuts off the calls in flight, and books them. */
  close(): Promise<void>;
}

/** Sends a call's figures as they come. While the daemon is slow or away, only the latest wait for it. */
function progressOf({ daemon }: Attempt, callId: string): Books["progress"] {
  let latest: Params<"meter.progress"> | undefined;
  const send = async (): Promise<void> => {
    for (let sent: typeof latest; latest && sent !== latest; ) {
      sent = latest;
      await daemon.call("meter.progress", sent).catch(() => {});
    }
    latest = undefined;
  };
  return (tokens, inputIsFinal) => {
    const isSending = latest !== undefined;
    latest = { callId, tokens, inputIsFinal };
    if (!isSending) void send();
  };
}

/** What the meter knows of the latest call to be booked. */
interface Latest {
  mayPass: boolean;
  /** Resolves once the daemon has its figures. */
  recorded: Promise<void>;
}

/** Makes a call as often as it takes. While the provider is paused, the daemon keeps it waiting or parks its task. */
async function carry(attempt: Attempt, call: ProviderCall, latest: Latest): Promise<Response> {
  const { signal } = call;
  let failed: Response | undefined;
  while (!signal.aborted) {
    const callId = randomId(16);
    let fault: Fault | undefined;
    const book = (booking: Booking, mayPass = booking.fault !== undefined): Promise<void> => {
      ({ fault } = booking);
      attempt.emit({ type: "usage", callId, ...booking });
      const recorded = attempt.flushed().catch(() => {});
      Object.assign(latest, { mayPass, recorded });
      return fault ? waitFor(recorded) : recorded;
    };
    // A reservation may have been made although its answer never gets here.
    const withdraw = (): void => void book(UNUSED, true);
    signal.addEventListener("abort", withdraw);
    const { inputTokens, outputTokens, cache, expected } = call.size;
    const asked = { callId, model: call.model, inputTokens, outputTokens, cache, expected };
    // A call may cost more than was reserved, as at a reseller, so the next is weighed only once it is booked.
    const admission = latest.recorded.then(() => untilRoom(() => attempt.daemon.call("meter.admit", asked)));
    const answer = await waitFor(Promise.race([admission, aborted(signal)])).finally(() =>
      signal.removeEventListener("abort", withdraw),
    );
    if (!answer) break;
    if (answer.refusal?.reason === "model_error") return failed ?? refusal(502, answer.refusal.detail);
    // Any other refusal comes with an order to stop. An agent that got an error first might take it for an answer.
    if (answer.refusal) await aborted(signal);
    if (signal.aborted) break;

    const timed = timeCall();
    const report = progressOf(attempt, callId);
    const response = await exchange(call, {
      progress(tokens, inputIsFinal) {
        timed.heard();
        report(tokens, inputIsFinal);
      },
      settle(booking) {
        // A harness may tire of a silent provider before the meter does.
        timed.end(booking.fault !== undefined || (signal.aborted && booking.estimated));
        return book(booking);
      },
    });
    if (response.ok || !fault) return response;
    failed = response;
    await attempt.flushed();
  }
  return refusal(503, "The attempt is stopping.");
}

/** Admits each model call with the daemon, adds the real key, streams the reply through and books its usage. */
export function startMeter(attempt: Attempt, box: Box): Meter | undefined {
  const { provider, model, sideModels = [], maxOutputTokens = USUAL_OUTPUT_BOUND } = attempt.spec.agent;
  if (!provider || !model) return undefined;
  const models = [model, ...sideModels].map(withoutWindow);
  const dialect = dialectOf(provider);
  const realKey = provider.apiKeyEnv && process.env[provider.apiKeyEnv]?.trim();
  if (provider.apiKeyEnv && !realKey) {
    const where = attempt.spec.place
      ? " on the machine that ran it. Set it there"
      : ". Export it, and restart the daemon";
    throw failure("no_key", `${provider.apiKeyEnv} is not set${where}.`);
  }
  const key = `colibri-${randomId(24)}`;
  const redact = (text: string): string => (realKey ? text.replaceAll(realKey, "[key]") : text);
  const send = realKey && dialect === chatGptResponses ? inWorkspace(realKey) : fetch;
  const sizing = new Sizing(dialect, attempt.task.counts);
  const closing = new AbortController();
  const latest: Latest = { mayPass: false, recorded: Promise.resolve() };
  let lastError: Promise<string> | undefined;

  const serve = async (request: Request): Promise<Response> => {
    const { pathname, search } = new URL(request.url);
    if (request.headers.get("authorization") !== `Bearer ${key}` && request.headers.get("x-api-key") !== key) {
      return refusal(401, "Wrong key.");
    }
    if (request.method !== "POST" || pathname !== `/v1${dialect.route}`) {
      return refusal(404, "The meter forwards only model calls.");
    }
    const body = (await request.json()) as Body;
    if (!models.some((name) => name === body?.model))
      return refusal(403, `This agent may use only ${models.join(", ")}.`);
    const hosted = !provider.hostedTools && dialect.hostedPart(body);
    if (hosted) return refusal(403, `${hosted} is not allowed unless providers.${provider.name}.hosted_tools is set.`);
    const size = sizing.of(body, dialect.prepare(body, maxOutputTokens, provider));

    const headers = new Headers([...request.headers].filter(([name]) => PASSED_ON.test(name)));
    headers.set("content-type", "application/json");
    if (realKey) dialect.authorise(headers, realKey, provider);
    const url = urlOf(provider) + (search === "?beta=true" ? search : "");
    const signal = AbortSignal.any([request.signal, closing.signal]);
    const bytes = Buffer.from(JSON.stringify(body));
    const streamed = !!body.stream;
    const call = {
      dialect,
      send: mayBeOllama(provider) ? withinWindow(provider, body, size) : send,
      url,
      model: String(body.model),
      headers,
      body: bytes,
      size,
      streamed,
      redact,
      signal,
    };
    return carry(attempt, call, latest);
  };

  const server = Bun.serve({
    unix: box.socketPath("meter"),
    maxRequestBodySize: MAX_BODY_BYTES,
    async fetch(request, self) {
      self.timeout(request, 0);
      const response = await serve(request).catch((error: unknown) => refusal(400, redact(messageOf(error))));
      if (request.method === "POST") lastError = response.ok ? undefined : response.clone().text();
      return response;
    },
  });

  return {
    origin: `http://127.0.0.1:${box.relay("meter")}`,
    key,
    faultMayPass: () => latest.mayPass,
    lastError: () => lastError,
    async close() {
      closing.abort();
      void server.stop(true);
    },
  };
}

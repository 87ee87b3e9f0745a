import { randomId } from "../../host/ids.ts";
import { messageOf } from "../../protocol/errors.ts";
import { LineSplitter } from "../../protocol/lines.ts";
import type { Tokens } from "../../protocol/usage.ts";
import { type Attempt, failure } from "../attempt.ts";
import type { Box } from "../box.ts";
import { chatCompletions } from "./chat-completions.ts";
import type { Body, Dialect } from "./dialect.ts";

const MAX_BODY_BYTES = 32 * 1024 * 1024;
const BYTES_PER_TOKEN = 4;
const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, reasoning: 0 };
const DIALECTS: Record<string, Dialect | undefined> = { "openai-chat": chatCompletions };

/** The sandbox's only way to a model. */
export interface Meter {
  /** Its address in the sandbox, without a path. */
  origin: string;
  /** What the harness is given as its key. It is good for this meter alone. */
  key: string;
  /** Whether the last call failed in a way that may clear by itself. */
  faultMayPass(): boolean;
  /** Cuts off the calls in flight, and resolves once they are booked. */
  close(): Promise<void>;
}

const refusal = (status: number, message: string): Response =>
  Response.json({ error: { type: "colibri_meter", message } }, { status });

/** Admits each model call with the daemon, adds the real key, streams the reply through and books its usage. */
export function startMeter(attempt: Attempt, box: Box): Meter | undefined {
  const { provider, model } = attempt.spec.agent;
  if (!provider || !model) return undefined;
  const dialect = DIALECTS[provider.api];
  if (!dialect) throw failure("spawn_failed", `The meter does not speak ${provider.api}.`);
  const realKey = provider.apiKeyEnv && process.env[provider.apiKeyEnv];
  if (provider.apiKeyEnv && !realKey) {
    throw failure("no_key", `${provider.apiKeyEnv} is not set. Export it, and restart the daemon.`);
  }
  const key = `colibri-${randomId(24)}`;
  const closing = new AbortController();
  const inFlight = new Set<Promise<void>>();
  let mayPass = false;

  const forward = async (body: Body, outputTokens: number): Promise<Response> => {
    const text = JSON.stringify(body);
    const callId = randomId(16);
    await attempt.daemon.call("meter.admit", { callId, inputTokens: Buffer.byteLength(text), outputTokens });
    const booked = Promise.withResolvers<void>();
    inFlight.add(booked.promise);
    const book = (tokens: Tokens, estimated = false): void => {
      if (inFlight.delete(booked.promise)) attempt.emit({ type: "usage", callId, tokens, estimated });
      booked.resolve();
    };
    const headers = new Headers({ "content-type": "application/json" });
    if (realKey) dialect.authorise(headers, realKey);
    const url = provider.baseUrl.replace(/\/$/, "") + dialect.route;
    const upstream = await fetch(url, {
      method: "POST",
      headers,
      body: text,
      redirect: "error",
      signal: closing.signal,
    }).catch((error: unknown) => refusal(502, `${provider.name} could not be reached: ${messageOf(error)}`));
    const type = upstream.headers.get("content-type") ?? "application/json";
    mayPass = upstream.status >= 500 || upstream.status === 429 || upstream.status === 408;
    if (!upstream.ok || !upstream.body) {
      book(NO_TOKENS);
      const complaint = await upstream.text();
      const safe = realKey ? complaint.replaceAll(realKey, "[key]") : complaint;
      return new Response(safe, { status: upstream.status, headers: { "content-type": type } });
    }

    let tokens: Tokens | undefined;
    let received = 0;
    const streamed = type.includes("event-stream");
    const lines = new LineSplitter(MAX_BODY_BYTES, (line) => {
      try {
        if (line.includes('"usage"')) tokens = dialect.usageIn(JSON.parse(line.replace(/^data:/, ""))) ?? tokens;
      } catch {
        // Not every line of a stream is JSON.
      }
    });
    const settle = (): void => {
      lines.flush();
      const guess = (bytes: number): number => Math.ceil(bytes / BYTES_PER_TOKEN);
      book(
        tokens ?? { ...NO_TOKENS, input: guess(text.length), output: Math.min(guess(received), outputTokens) },
        !tokens,
      );
    };
    closing.signal.addEventListener("abort", settle);
    const source = upstream.body;
    async function* relay(): AsyncGenerator<Uint8Array> {
      try {
        for await (const chunk of source) {
          received += chunk.length;
          lines.push(streamed ? chunk : chunk.map((byte: number) => (byte === 10 ? 32 : byte)));
          yield chunk;
        }
      } finally {
        closing.signal.removeEventListener("abort", settle);
        settle();
      }
    }
    return new Response(relay(), { headers: { "content-type": type } });
  };

  const server = Bun.serve({
    unix: box.socketPath("meter"),
    maxRequestBodySize: MAX_BODY_BYTES,
    async fetch(request, self) {
      self.timeout(request, 0);
      if (request.headers.get("authorization") !== `Bearer ${key}`) return refusal(401, "Wrong key.");
      if (request.method !== "POST" || new URL(request.url).pathname !== `/v1${dialect.route}`) {
        return refusal(404, "The meter forwards only model calls.");
      }
      try {
        const body = (await request.json()) as Body;
        if (body.model !== model) return refusal(403, `This agent may use only ${model}.`);
        return await forward(body, dialect.prepare(body));
      } catch (error) {
        return refusal(400, messageOf(error));
      }
    },
  });

  return {
    origin: `http://127.0.0.1:${box.relay("meter")}`,
    key,
    faultMayPass: () => mayPass,
    async close() {
      closing.abort();
      await Promise.all(inFlight);
      void server.stop(true);
    },
  };
}

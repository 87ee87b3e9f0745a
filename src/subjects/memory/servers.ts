import type { ModelChoice } from "../../ground/config/sections/memory.ts";
import { stripSecrets } from "../../ground/host/secrets.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { ProviderSpec } from "../../ground/protocol/agent-spec.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { dialectOf } from "../../ground/protocol/dialects/table.ts";
import { guessTokens, Tally } from "../../ground/protocol/dialects/tally.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import { NO_TOKENS } from "../../ground/protocol/tokens.ts";
import type { Cost } from "../cost/cost.ts";
import { admitOwnCall } from "../cost/own-calls.ts";
import { pauseOn, roomIn, whyPaused } from "../cost/pauses.ts";
import { describeProvider } from "../dispatch/agent-spec.ts";

const CALL_TIMEOUT_MS = 120_000;

/** The server answered, and not with success. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function withoutSecrets({ config }: Ground, text: string): string {
  const servers = [config.current.memory.openviking, ...Object.values(config.current.providers)];
  const keys = servers.flatMap((server) => process.env[server?.api_key_env ?? ""] ?? []);
  return stripSecrets(text, keys);
}

export function keyIn(variable: string | undefined): string | undefined {
  const key = variable && process.env[variable]?.trim();
  if (variable && !key) throw new Error(`${variable} is not set in the daemon's environment.`);
  return key;
}

interface Request {
  method?: "DELETE";
  url: string;
  body?: object;
  key?: string;
  /** Adds the key, where it does not go as a bearer token. */
  authorise?(headers: Headers, key: string): void;
}

/** Gives a successful response, whose body is yet to be read. */
export async function request({ method, url, body, key, authorise }: Request, signal: AbortSignal): Promise<Response> {
  const { host } = new URL(url);
  const headers = new Headers({ "content-type": "application/json" });
  if (key && authorise) authorise(headers, key);
  else if (key) headers.set("authorization", `Bearer ${key}`);
  const response = await fetch(url, {
    method: method ?? "POST",
    headers,
    body: body && JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.any([signal, AbortSignal.timeout(CALL_TIMEOUT_MS)]),
  }).catch((error: unknown) => {
    throw new Error(`${host} did not answer: ${messageOf(error)}`, { cause: error });
  });
  if (response.ok) return response;
  const said = stripSecrets(await response.text(), [key ?? ""]);
  throw new Refusal(response.status, `${host} answered ${response.status}: ${clipEnd(said, 300)}`);
}

export function providerOf({ config }: Ground, { provider }: ModelChoice): ProviderSpec {
  const found = describeProvider(config.current, provider);
  if (!found) throw new Error(`[memory] names the provider ${provider}, which is not under [providers].`);
  if (found.subscription)
    throw new Error(`[memory] needs a provider with an API key, and ${provider} is a subscription.`);
  return found;
}

/**
 * Calls a model under the spending caps, and books the call under `memory`. Nothing goes to a paused provider. A fault
 * met here starts no pause, since limits are by model, and that of memory's model must not hold the agents back.
 */
export async function callModel(
  cost: Cost,
  provider: ProviderSpec,
  model: string,
  { url, body, outputTokens }: { url: string; body: object; outputTokens: number },
  signal: AbortSignal,
): Promise<unknown> {
  const { ledger, clock } = cost.tasks;
  const pause = pauseOn(ledger, { provider: provider.name, model }, clock.now());
  if (pause && roomIn(pause, clock.now()) === 0) throw new Error(whyPaused(pause).detail);
  const dialect = dialectOf(provider);
  const key = keyIn(provider.apiKeyEnv);
  const inputTokens = Buffer.byteLength(JSON.stringify(body));
  const call = { purpose: "memory", model, baseUrl: provider.baseUrl, inputTokens, outputTokens };
  const reservation = await admitOwnCall(cost, call, signal);
  if (!("settle" in reservation)) throw new Error(reservation.detail);
  const authorise = (headers: Headers, secret: string): void => dialect.authorise(headers, secret, provider);
  const response = await request({ url, body: { model, ...body }, key, authorise }, signal).catch((error: Error) => {
    // A call that was cut off may have been charged. One that was refused, or never arrived, was not.
    reservation.settle(error.cause instanceof DOMException ? undefined : {});
    throw error;
  });
  const reply = await response.bytes().catch((error: unknown) => {
    reservation.settle();
    throw error;
  });
  const tally = new Tally(dialect);
  tally.push(reply);
  tally.end();
  const use = tally.use({ ...NO_TOKENS, input: guessTokens(inputTokens) }, outputTokens);
  reservation.settle(use.tokens, use);
  return JSON.parse(new TextDecoder().decode(reply));
}

/** Calls a route that lies beside either of OpenAI's APIs, writes no text, and counts tokens as chat completions do. */
export function callRoute(
  cost: Cost,
  choice: ModelChoice,
  route: "/embeddings" | "/rerank",
  body: object,
  signal: AbortSignal,
): Promise<unknown> {
  const provider = { ...providerOf(cost.tasks, choice), api: "openai-chat" as const };
  const url = provider.baseUrl.replace(/\/*$/, route);
  return callModel(cost, provider, choice.model, { url, body, outputTokens: 0 }, signal);
}

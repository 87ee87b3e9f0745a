import type { Provider } from "../config/sections/agents.ts";
import type { ModelChoice } from "../config/sections/memory.ts";
import type { Cost } from "../cost/cost.ts";
import { admitOwnCall } from "../cost/own-calls.ts";
import { stripSecrets } from "../host/secrets.ts";
import type { Ground } from "../ledger/subject.ts";
import { clipEnd } from "../protocol/clip.ts";
import { messageOf } from "../protocol/errors.ts";

const CALL_TIMEOUT_MS = 120_000;

/** The server answered, and not with success. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface Server {
  base_url: string;
  api_key_env?: string;
  api?: Provider["api"];
}

export function withoutSecrets({ config }: Ground, text: string): string {
  const servers = [config.current.memory.openviking, ...Object.values(config.current.providers)];
  const keys = servers.flatMap((server) => process.env[server?.api_key_env ?? ""] ?? []);
  return stripSecrets(text, keys);
}

function headersFor({ api, api_key_env }: Server): Headers {
  const key = api_key_env && process.env[api_key_env];
  if (api_key_env && !key) throw new Error(`${api_key_env} is not set in the daemon's environment.`);
  const headers = new Headers({ "content-type": "application/json" });
  if (api === "anthropic-messages") headers.set("anthropic-version", "2023-06-01");
  if (key && api === "anthropic-messages") headers.set("x-api-key", key);
  else if (key) headers.set("authorization", `Bearer ${key}`);
  return headers;
}

export async function request(
  server: Server,
  method: "POST" | "DELETE",
  route: string,
  body: object | undefined,
  signal: AbortSignal,
): Promise<unknown> {
  const { host } = new URL(server.base_url);
  // Anthropic's address is written both with and without its version.
  const base = server.base_url.replace(server.api === "anthropic-messages" ? /(\/v1)?\/*$/ : /\/+$/, "");
  const response = await fetch(base + route, {
    method,
    headers: headersFor(server),
    body: body && JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.any([signal, AbortSignal.timeout(CALL_TIMEOUT_MS)]),
  }).catch((error: unknown) => {
    throw new Error(`${host} did not answer: ${messageOf(error)}`, { cause: error });
  });
  if (response.ok) return response.json();
  const said = stripSecrets(await response.text(), [process.env[server.api_key_env ?? ""] ?? ""]);
  throw new Refusal(response.status, `${host} answered ${response.status}: ${clipEnd(said, 300)}`);
}

export function providerOf({ config }: Ground, { provider }: ModelChoice): Provider {
  const found = Object.hasOwn(config.current.providers, provider) && config.current.providers[provider];
  if (!found) throw new Error(`[memory] names the provider ${provider}, which is not under [providers].`);
  return found;
}

interface Usage {
  prompt_tokens?: number;
  completion_tokens?: number;
  input_tokens?: number;
  output_tokens?: number;
}

/** Calls a model under the spending caps, and books the call under `memory`. */
export async function callModel(
  cost: Cost,
  choice: ModelChoice,
  { route, body, outputTokens }: { route: string; body: object; outputTokens: number },
  signal: AbortSignal,
): Promise<unknown> {
  const provider = providerOf(cost.tasks, choice);
  const { model } = choice;
  const inputTokens = Buffer.byteLength(JSON.stringify(body));
  const reservation = await admitOwnCall(cost, { purpose: "memory", model, inputTokens, outputTokens }, signal);
  if (!("settle" in reservation)) throw new Error(reservation.detail);
  let reply: { usage?: Usage } | null;
  try {
    reply = (await request(provider, "POST", route, { model, ...body }, signal)) as typeof reply;
  } catch (error) {
    // A call that was cut off may have been charged. One that was refused, or never arrived, was not.
    const cutOff = error instanceof Error && (error instanceof SyntaxError || error.cause instanceof DOMException);
    reservation.settle(cutOff ? undefined : {});
    throw error;
  }
  const usage = reply?.usage;
  const input = usage?.prompt_tokens ?? usage?.input_tokens;
  const output = usage?.completion_tokens ?? usage?.output_tokens ?? 0;
  reservation.settle(Number.isInteger(input) && Number.isInteger(output) ? { input, output } : undefined);
  return reply;
}

import type { NomadConfig } from "../../../ground/config/sections/gateway.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";

/** How long Nomad may hold a blocking query, to which it adds a sixteenth. */
export const BLOCK_SECONDS = 60;
const DEADLINE_MS = (BLOCK_SECONDS + 15) * 1000;

interface Call {
  method?: string;
  query?: Record<string, string>;
  body?: object;
  signal?: AbortSignal;
}

/** Calls Nomad's HTTP API. It throws `INVALID_CONFIG` for a request that Nomad finds wrong, which no repeat would mend. */
export async function callNomad<Reply>(
  config: NomadConfig,
  path: string,
  { method, query, body, signal }: Call = {},
): Promise<{ reply: Reply; index: string }> {
  const { address, namespace, token_env, ca_cert, client_cert, client_key } = config;
  const token = process.env[token_env]?.trim();
  const [ca, cert, key] = [ca_cert, client_cert, client_key].map((file) => (file ? Bun.file(file) : undefined));
  const response = await fetch(
    `${address.replace(/\/$/, "")}/v1/${path}?${new URLSearchParams({ namespace, ...query })}`,
    {
      method,
      headers: token ? { "x-nomad-token": token } : {},
      body: body && JSON.stringify(body),
      tls: { ca, cert, key },
      redirect: "error",
      signal: AbortSignal.any([AbortSignal.timeout(DEADLINE_MS), ...(signal ? [signal] : [])]),
    },
  ).catch((error: unknown) => {
    throw new ColibriError("UNAVAILABLE", `Nomad does not answer at ${address}: ${messageOf(error)}`);
  });
  if (response.ok)
    return { reply: (await response.json()) as Reply, index: response.headers.get("x-nomad-index") ?? "0" };
  const said = clipEnd((await response.text()).replace(/\s+/g, " ").trim(), 500);
  // It answers 500 for a job that fails validation, as it does when it has no leader.
  const isWrong = response.status === 400 || /errors? occurred|nonexistent/.test(said);
  throw new ColibriError(isWrong ? "INVALID_CONFIG" : "UNAVAILABLE", `Nomad answered ${response.status}: ${said}`);
}

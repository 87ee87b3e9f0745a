import { z } from "zod";
import type { Config } from "../../../../../ground/config/schema.ts";
import { MORE_FROM_OLLAMA, ollamaWindow, ROOMY_WINDOW } from "../../../../../ground/host/ollama.ts";
import { ColibriError, messageOf } from "../../../../../ground/protocol/errors.ts";
import { freeName, INSTALL_PI, type Proposal, tomlValue } from "./proposal.ts";

const TIMEOUT_MS = 10_000;
/** Ollama may have to load the model before it can tell its window. */
const LOADING_MS = 5 * 60_000;
/** pi keeps 4,096 tokens spare, and its instructions and tools take most of as many again. */
const LEAST_WINDOW = 8192;

const Tokens = z.int().positive().optional().catch(undefined);
/** llama.cpp gives the context window as `meta.n_ctx`, and vLLM as `max_model_len`. Ollama is asked apart. */
const Model = z.object({ id: z.string(), max_model_len: Tokens, meta: z.object({ n_ctx: Tokens }).nullish() });
const Models = z.object({ data: z.array(Model).nullable() });

function baseUrlOf(address: string): string {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new ColibriError(
      "INVALID_PARAMS",
      "--server takes an address such as http://localhost:8080, with no password in it.",
    );
  }
  return url.origin + (url.pathname.replace(/\/+$/, "") || "/v1");
}

async function modelAt(baseUrl: string, wanted: string | undefined): Promise<z.output<typeof Model>> {
  const url = `${baseUrl}/models`;
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS), redirect: "error" }).catch(
    (error: unknown) => {
      throw new ColibriError("UNAVAILABLE", `${url} did not answer. Is the server running? ${messageOf(error)}`);
    },
  );
  const listed = Models.safeParse(await response.json().catch(() => undefined));
  if (!response.ok || !listed.success) {
    throw new ColibriError("UNAVAILABLE", `${url} answered ${response.status}, with no list of models.`);
  }
  const models = listed.data.data ?? [];
  // Ollama lists `name` as `name:latest`.
  const [model, another] = models.filter(({ id }) => !wanted || id === wanted || id === `${wanted}:latest`);
  if (model && !another) return model;
  if (models.length === 0) throw new ColibriError("NOT_FOUND", `${baseUrl} has no model yet.`);
  throw new ColibriError("INVALID_PARAMS", `Give --model with one of: ${models.map(({ id }) => id).join(", ")}`);
}

/** Refuses a window in which no task could be done. */
async function windowOf(
  baseUrl: string,
  { id, meta, max_model_len }: z.output<typeof Model>,
): Promise<number | undefined> {
  const listed = meta?.n_ctx ?? max_model_len;
  const window =
    listed ??
    (await ollamaWindow(baseUrl, id, { signal: AbortSignal.timeout(LOADING_MS) }).catch((error: unknown) => {
      throw new ColibriError("UNAVAILABLE", `${baseUrl} did not load ${id}. ${messageOf(error)}`);
    }));
  if (!window || window >= LEAST_WINDOW) return window;
  const fix = listed ? `Start the server with more, as with llama.cpp's --ctx-size ${ROOMY_WINDOW}.` : MORE_FROM_OLLAMA;
  throw new ColibriError(
    "INVALID_PARAMS",
    `${id} has a context window of ${window} tokens, and an agent needs at least ${LEAST_WINDOW}. ${fix}`,
  );
}

/** An agent that runs pi on a server that the user hosts, such as llama.cpp or Ollama. */
export async function proposeOwnServer(config: Config, address: string, wanted: string | undefined): Promise<Proposal> {
  const baseUrl = baseUrlOf(address);
  const listed = await modelAt(baseUrl, wanted);
  const { id } = listed;
  const known = Object.entries(config.providers).find(([, one]) => one.base_url === baseUrl)?.[0];
  if (known && Object.values(config.agents).some(({ provider, model }) => provider === known && model === id)) {
    return { toml: "", notes: [`An agent already uses ${id} at ${baseUrl}.`] };
  }
  const provider = known ?? freeName("local", config.providers);
  const window = await windowOf(baseUrl, listed);
  const pi = Bun.which("pi");
  if (!pi) throw new ColibriError("NOT_FOUND", `An agent on your own server needs pi: ${INSTALL_PI}`);
  const lines = [
    ...(known ? [] : [`[providers.${provider}]`, 'api = "openai-chat"', `base_url = ${tomlValue(baseUrl)}`, ""]),
    `[agents.${freeName("local", config.agents)}]`,
    'harness = "pi"',
    `command = ${tomlValue([pi])}`,
    `provider = ${tomlValue(provider)}`,
    `model = ${tomlValue(id)}`,
    `${window ? "" : "# "}context_window = ${window ?? ROOMY_WINDOW} # keep this equal to the server's`,
  ];
  const unknownWindow = "The server does not say how many tokens its model takes in, so set context_window yourself.";
  return { toml: `${lines.join("\n")}\n`, notes: [`Model: ${id} at ${baseUrl}`, ...(window ? [] : [unknownWindow])] };
}

import { type Asking, askOllama, MORE_FROM_OLLAMA, ollamaWindow } from "../../../ground/host/ollama.ts";
import type { ProviderSpec } from "../../../ground/protocol/agent-spec.ts";
import type { Body } from "../../../ground/protocol/dialects/dialect.ts";
import { dialectOf } from "../../../ground/protocol/dialects/table.ts";
import type { CallSize } from "../../../ground/protocol/usage.ts";
import type { Send } from "./exchange.ts";

const OLLAMA_PORT = "11434";
/** A prompt that leaves less than this for the reply does not fit. */
const LEAST_REPLY = 256;
/** Words that take as many tokens as an image usually does. */
const FOR_AN_IMAGE = " image".repeat(1600);

/** Ollama takes no key, though people give it a made-up one. */
export const mayBeOllama = ({ apiKeyEnv, baseUrl }: ProviderSpec): boolean =>
  !apiKeyEnv || new URL(baseUrl).port === OLLAMA_PORT;

/** All that a request says, in any API. The names of its fields stand in for what the model's template adds. */
function textOf(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return value.map(textOf).join("\n");
  if (/^(image|image_url|input_image)$/.test(String((value as Body).type))) return FOR_AN_IMAGE;
  return `{${Object.entries(value)
    .map(([key, inner]) => `"${key}": "${textOf(inner)}"`)
    .join(", ")}}`;
}

/** Has Ollama count a request with the model's own tokens. It has no call for that alone, so the model reads it all. */
async function count(baseUrl: string, body: Body, asking: Asking): Promise<number | Response> {
  const probe = {
    model: body.model,
    prompt: textOf(body),
    truncate: false,
    stream: false,
    options: { num_predict: 1 },
  };
  const answer = await askOllama(baseUrl, "generate", asking, probe);
  if (answer.ok) return ((await answer.json()) as { prompt_eval_count?: number }).prompt_eval_count ?? Infinity;
  return /exceeds the (available )?context/.test(await answer.clone().text()) ? Infinity : answer;
}

/** pi and Claude Code know these first words, and Codex this code. Each then tries to shorten its conversation. */
function tooLong(window: number): Response {
  const message = `The prompt is too long for Ollama's context window of ${window} tokens. ${MORE_FROM_OLLAMA}`;
  const error = { type: "invalid_request_error", code: "context_length_exceeded", message };
  return Response.json({ type: "error", error }, { status: 400 });
}

/**
 * Ollama drops the oldest messages of a prompt that is too long, the task among them, and answers as if it had read all.
 * It does the same to make room for a long reply. So such a prompt is refused here, and a reply gets only the room left.
 * The window is asked for each time, since the server may have been started again with another.
 */
export function withinWindow(provider: ProviderSpec, body: Body, size: CallSize): Send {
  return async (url, init) => {
    const asking = { headers: init.headers, signal: init.signal };
    const window = await ollamaWindow(provider.baseUrl, String(body.model), asking);
    if (!window) return fetch(url, init);
    const fitsForSure = window - size.inputTokens >= Math.max(LEAST_REPLY, Math.min(size.outputTokens, window / 4));
    const input = fitsForSure ? size.inputTokens : await count(provider.baseUrl, body, asking);
    if (input instanceof Response) return input;
    if (window - input < LEAST_REPLY) return tooLong(window);
    const fitted = structuredClone(body);
    dialectOf(provider).prepare(fitted, Math.min(size.outputTokens, window - input), provider);
    return fetch(url, { ...init, body: JSON.stringify(fitted) });
  };
}

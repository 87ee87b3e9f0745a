import type { Tokens } from "../usage.ts";
import {
  type Body,
  bounded,
  count,
  type Dialect,
  fetchedContent,
  firstPresent,
  listOf,
  type Reading,
  statedCost,
  textLength,
} from "./dialect.ts";

type Details = Body | null | undefined;

/** Both of these APIs count cached tokens within their input, and reasoning within their output. */
function normalise(input: unknown, output: unknown, ofInput: Details, ofOutput: Details): Tokens {
  const cacheRead = count(ofInput?.cached_tokens);
  const cacheWrite = count(ofInput?.cache_write_tokens);
  return {
    input: Math.max(0, count(input) - cacheRead - cacheWrite),
    output: count(output),
    cacheRead,
    cacheWrite,
    reasoning: count(ofOutput?.reasoning_tokens),
  };
}

const OWN_TOOLS = new Set(["function", "custom", "local_shell", "apply_patch"]);

function hostedTool(tools: unknown): string | undefined {
  for (const { type, execution, tools: members } of listOf(tools)) {
    const isOwn = OWN_TOOLS.has(String(type)) || execution === "client";
    const hosted = type === "namespace" ? hostedTool(members) : isOwn ? undefined : String(type);
    if (hosted) return hosted;
  }
  return undefined;
}

const at = (route: string): Pick<Dialect, "route" | "url" | "authorise" | "compacts"> => ({
  route,
  url: (baseUrl) => baseUrl + route,
  authorise: (headers, key) => headers.set("authorization", `Bearer ${key}`),
  compacts: (body) => listOf(body.context_management).length > 0,
});

function readTerms(reading: Reading, reply: Body, usage: Body): void {
  reading.statedUsd = statedCost(usage);
  if (typeof reply.service_tier === "string") reading.tier = reply.service_tier;
}

/** OpenAI's newer models refuse `max_tokens`. Many other servers, such as DeepSeek's and Ollama, ignore its newer name. */
const takesNewerName = (model: unknown, baseUrl: string): boolean =>
  /(^|\/)(gpt-\d|o\d|chatgpt|chat-latest)/.test(String(model)) ||
  /\.(openai|azure)\.com$/.test(new URL(baseUrl).hostname);

/** Finish reasons by which some providers say that they, and not the model, ended a reply. */
const BROKE_OFF = ["insufficient_system_resource", "network_error", "error"];

export const chatCompletions: Dialect = {
  ...at("/chat/completions"),

  hostedPart: (body) =>
    firstPresent(body, ["web_search_options", "plugins"]) ?? hostedTool(body.tools) ?? fetchedContent(body.messages),

  prepare(body, most, { baseUrl }) {
    if ((body.n ?? 1) !== 1) throw new Error("Only one completion a call is allowed.");
    if (body.models) throw new Error("Only the agent's own model is allowed.");
    if (body.stream) body.stream_options = { ...(body.stream_options as object), include_usage: true };
    const field = !body.max_tokens && takesNewerName(body.model, baseUrl) ? "max_completion_tokens" : "max_tokens";
    const bound = bounded(body.max_tokens ?? body.max_completion_tokens, most);
    // pi sends this, and Gemini refuses a field that it does not know.
    if (new URL(baseUrl).hostname.endsWith(".googleapis.com")) delete body.store;
    delete body.service_tier;
    delete body.max_tokens;
    delete body.max_completion_tokens;
    body[field] = bound;
    return bound;
  },

  read(reading, event) {
    const choices = listOf(event.choices);
    reading.error ??= event.error;
    for (const { delta, message, error, finish_reason } of choices) {
      reading.produced += textLength({ ...((delta ?? message) as Body), role: "" });
      reading.error ??= error;
      if (BROKE_OFF.includes(String(finish_reason))) reading.error ??= { code: 500, message: finish_reason };
      reading.ended ||= !!finish_reason;
    }
    // Usage may come with a piece of the reply, as a running count. Nothing has then been said of the pieces after it.
    const usage = (event.usage ?? choices[0]?.usage ?? (event.x_groq as Details)?.usage) as Details;
    const goesOn = choices.some(({ delta, finish_reason }) => textLength(delta) > 0 && !finish_reason);
    if (goesOn || choices.some(({ finish_reason }) => finish_reason)) reading.final = !goesOn;
    if (usage?.prompt_tokens === undefined) return;
    // DeepSeek, Mistral and Moonshot each have a name of their own for cached tokens.
    const cached_tokens = usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens ?? usage.cached_tokens;
    const ofInput = { cached_tokens, ...(usage.prompt_tokens_details as Details) };
    // Some providers leave reasoning out of the completion count, though they bill it and put it in the total.
    const output = Math.max(count(usage.completion_tokens), count(usage.total_tokens) - count(usage.prompt_tokens));
    reading.tokens = normalise(usage.prompt_tokens, output, ofInput, usage.completion_tokens_details as Details);
    reading.final = !goesOn;
    reading.ended ||= choices.length === 0;
    readTerms(reading, event, usage);
  },
};

export const responses: Dialect = {
  ...at("/responses"),

  // An item of the input may bring further tools.
  hostedPart: (body) =>
    hostedTool([body, ...listOf(body.input)].flatMap(({ tools }) => listOf(tools))) ?? fetchedContent(body.input),

  prepare(body, most) {
    const unseen = firstPresent(body, ["previous_response_id", "conversation", "prompt", "background"]);
    if (unseen) throw new Error(`A call with ${unseen} has a cost that cannot be bounded.`);
    const bound = bounded(body.max_output_tokens, most);
    delete body.service_tier;
    body.max_output_tokens = bound;
    return bound;
  },

  read(reading, event) {
    const response = (event.response ?? event) as Body;
    reading.produced += textLength(event.delta ?? event.output);
    reading.ended ||= /^response\.(completed|incomplete|done)$/.test(String(event.type));
    reading.error ??= response.error ?? (event.type === "error" ? event : undefined);
    const usage = response.usage as Details;
    if (usage?.input_tokens === undefined) return;
    const { input_tokens, output_tokens, input_tokens_details, output_tokens_details } = usage;
    const [ofInput, ofOutput] = [input_tokens_details, output_tokens_details] as Details[];
    reading.tokens = normalise(input_tokens, output_tokens, ofInput, ofOutput);
    reading.final = response.status !== "in_progress";
    const searches = listOf(response.output).filter(
      ({ type, action }) => type === "web_search_call" && ((action as Details)?.type ?? "search") === "search",
    );
    reading.searches = searches.length || undefined;
    readTerms(reading, response, usage);
  },
};

/** The most output of any model that Codex offers. */
const CHATGPT_OUTPUT_BOUND = 128_000;

/** A ChatGPT plan refuses a limit on the output, so only the model's own bounds a call. */
export const chatGptResponses: Dialect = {
  ...responses,

  prepare(body, most, provider) {
    responses.prepare(body, most, provider);
    delete body.max_output_tokens;
    return CHATGPT_OUTPUT_BOUND;
  },
};

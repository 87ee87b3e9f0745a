import { expect, test } from "bun:test";
import { join } from "node:path";
import { dialectOf } from "../../src/ground/protocol/dialects/table.ts";
import { scratch } from "../support/scratch.ts";
import { serverSentEvent } from "../support/wire-formats.ts";
import { openBooks } from "./books.ts";

const ANTHROPIC = { api: "anthropic-messages", name: "claude-sonnet-4-6" };
const RESPONSES = { api: "openai-responses", name: "gpt-5.5" };
const USAGE = { prompt_tokens: 1000, completion_tokens: 100 };
const chat = (usage) => ({
  choices: [{ message: { content: "Hi" }, finish_reason: "stop" }],
  usage: { ...USAGE, ...usage },
});
const step = (type, input_tokens, output_tokens, more) => ({ type, input_tokens, output_tokens, ...more });
const message = (usage, more) => ({
  type: "message",
  content: [],
  usage: { ...step("", 1000, 100), ...usage },
  ...more,
});
const START = { type: "message_start", message: { usage: { input_tokens: 1000, output_tokens: 1 } } };

/** Books one reply, which is streamed if it is a list of events. */
async function book(options, reply, rest = "") {
  const books = openBooks(rest, options);
  const task = await books.start();
  const stream = Array.isArray(reply);
  const send = () => (stream ? new Response(reply.map(serverSentEvent).join("")) : Response.json(reply));
  return { ...(await task.meter({ stream }, send)), ...books.total(), task, books };
}

test.each([
  [
    "a compaction, which the outer figures leave out",
    ANTHROPIC,
    [
      { type: "message_start", message: { usage: { input_tokens: 10, cache_read_input_tokens: 50_000 } } },
      {
        type: "message_delta",
        usage: {
          ...step("", 200, 10),
          iterations: [step("compaction", 10, 90, { cache_read_input_tokens: 50_000 }), step("message", 200, 10)],
        },
      },
      { type: "message_stop" },
    ],
    { input: 210, cacheRead: 50_000, output: 100, costUsd: 0.01713 },
  ],
  [
    "an advisor, at its own model's price",
    ANTHROPIC,
    message({
      iterations: [step("message", 1000, 100), step("advisor_message", 2000, 200, { model: "claude-opus-4-7" })],
    }),
    { input: 3000, output: 300, costUsd: 0.0195 },
  ],
  ["searches", ANTHROPIC, message({ server_tool_use: { web_search_requests: 2 } }), { costUsd: 0.0245 }],
  ["a dearer region", ANTHROPIC, message({ inference_geo: "us" }), { costUsd: 0.00495 }],
  [
    "a refusal that is free",
    ANTHROPIC,
    message({}, { stop_reason: "refusal", stop_details: { category: "cyber" } }),
    { costUsd: 0 },
  ],
  [
    "a refusal that is not",
    ANTHROPIC,
    message({}, { stop_reason: "refusal", stop_details: { category: "bio" } }),
    { costUsd: 0.0045 },
  ],
  [
    "an overload before any output",
    ANTHROPIC,
    [START, { type: "error", error: { type: "overloaded_error" } }],
    { calls: 0 },
  ],
  [
    "a failed response",
    RESPONSES,
    [{ type: "response.failed", response: { error: { code: "server_error" } } }],
    { calls: 0 },
  ],
  [
    "the priority tier, and a search",
    RESPONSES,
    { service_tier: "priority", output: [{ type: "web_search_call" }], usage: step("", 1000, 100) },
    { costUsd: 0.03 },
  ],
  ["a stated cost, over the operator's price", {}, chat({ cost: 0.02 }), { costUsd: 0.02 }],
  ["a stated cost of nothing", {}, chat({ cost: 0 }), { costUsd: 0, input: 1000 }],
  [
    "a stated cost where no list has a price",
    { name: "homemade" },
    chat({ cost: 0.02 }),
    { costUsd: 0.02, unpricedTokens: 0 },
  ],
  [
    "the maker's bill beside a reseller's fee",
    {},
    chat({ cost: 0.001, is_byok: true, cost_details: { upstream_inference_cost: 0.02 } }),
    { costUsd: 0.021 },
  ],
  ["a cost in ticks", {}, chat({ cost_in_usd_ticks: 250_000_000 }), { costUsd: 0.025 }],
  ["no cost that is negative", {}, chat({ cost: -5 }), { costUsd: 0.0045 }],
  ["Mistral's cached tokens", {}, chat({ num_cached_tokens: 900 }), { input: 100, cacheRead: 900 }],
  [
    "Groq's usage",
    {},
    [{ choices: [{ delta: {}, finish_reason: "stop" }], x_groq: { usage: USAGE } }],
    { input: 1000, output: 100 },
  ],
])("the meter books %s", async (_, options, reply, expected) => {
  expect(await book(options, reply)).toMatchObject({ estimatedCalls: 0, ...expected });
});

test.each([
  ["claude-opus-5-6", 0.006],
  ["claude-sonnet-5-6", 0.003],
  ["claude-sonnet-5-6[1m]", 0.003],
  ["gpt-6.3-astra", 0.012],
])("%s has the price in pi's catalogue", async (name, costUsd) => {
  expect(await book({ name }, chat())).toMatchObject({ costUsd, estimatedCalls: 0 });
});

test("a model that is newer than the build has the price in the installed pi's catalogue", async () => {
  const cost = { input: 7, output: 70, cacheRead: 0, cacheWrite: 0 };
  const listing = { type: "chat", id: "claude-opus-99", provider: "anthropic", baseUrl: "https://example.com", cost };
  const data = "node_modules/@earendil-works/pi-ai/dist/providers/data";
  const root = scratch({
    "node_modules/pi/cli.js": "",
    [`${data}/a.json`]: JSON.stringify({ api: { listing } }),
    [`${data}/b`]: "?",
  });
  const rest = `[agents.pi]\nharness = "pi"\nprovider = "local"\nmodel = "small"\ncommand = ["${join(root, "node_modules/pi/cli.js")}"]`;
  expect(await book({ name: "claude-opus-99" }, chat(), rest)).toMatchObject({ costUsd: 0.014, estimatedCalls: 0 });
});

test.each([
  ["claude-opus-99", "http://127.0.0.1/v1", 0.03],
  ["homemade", "https://example.com/v1", 0.03],
  ["openrouter/auto-code", "https://example.com/v1", 0.03],
  ["homemade", "http://192.168.1.9:8000/v1", null],
  ["homemade", "http://gpubox:11434/v1", null],
])("%s at %s, which no list has, costs %p", async (name, url, costUsd) => {
  expect(await book({ name, url }, chat())).toMatchObject({ costUsd, estimatedUsd: costUsd ?? 0 });
});

test("once a provider has billed above the list price, its calls are reserved for as much more", async () => {
  const { task, books } = await book({}, chat({ cost: 0.0045 * 2.5 }));
  await task.admit();
  expect(books.ledger.get("SELECT nanos FROM calls WHERE state = 'reserved'").nanos).toBe(0.03e9 * 2.5);
});

test.each([
  ["deepseek-v4-pro", "https://api.deepseek.com/v1", "max_tokens"],
  ["qwen3", "http://localhost:11434/v1", "max_tokens"],
  ["chatglm3:latest", "http://localhost:11434/v1", "max_tokens"],
  ["chatgpt-4o-latest", "http://localhost:4000/v1", "max_completion_tokens"],
  ["gpt-6.2-sol", "http://localhost:4000/v1", "max_completion_tokens"],
  ["our-deployment", "https://shop.openai.azure.com/openai/v1", "max_completion_tokens"],
])("the bound for %s at %s goes out as %s", (model, baseUrl, field) => {
  const body = { model, max_completion_tokens: 99_000 };
  dialectOf({ api: "openai-chat" }).prepare(body, 5000, { baseUrl });
  expect(body).toEqual({ model, [field]: 5000 });
});

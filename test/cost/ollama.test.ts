import { expect, test } from "bun:test";
import { mayBeOllama, withinWindow } from "../../src/processes/runner/meter/ollama.ts";
import { standIn } from "../memory/support.ts";

/** Answers as Ollama 0.24 does, with a token for each digit. test/models has the real one. */
function ollama(window) {
  const state = { window, isLoaded: false };
  const server = standIn(({ url, body }) => {
    const models = state.isLoaded ? [{ name: "small:latest", context_length: state.window }] : [];
    if (url.pathname === "/api/ps") return Response.json({ models });
    state.isLoaded = true;
    const tokens = body.prompt?.match(/7/g).length;
    if (tokens > state.window && body.truncate === false)
      return Response.json({ error: "the input length exceeds the context length" }, { status: 400 });
    return Response.json({ prompt_eval_count: tokens && Math.min(tokens, state.window) });
  });
  return Object.assign(server, { state });
}

async function call(server, content, api = "openai-chat") {
  const body = { model: "small", messages: [{ role: "user", content }], max_tokens: 16_000 };
  const size = { inputTokens: JSON.stringify(content).length + 2000, outputTokens: 16_000 };
  const send = withinWindow({ api, baseUrl: `${server.url}/v1/` }, body, size);
  const before = server.requests.length;
  const answer = await send(`${server.url}/call`, {
    method: "POST",
    headers: new Headers(),
    body: JSON.stringify(body),
  });
  const requests = server.requests.slice(before);
  const sent = requests.find(({ url }) => url.pathname === "/call")?.body;
  return { answer, room: sent?.max_tokens, counted: requests.some(({ body }) => body.prompt) };
}

test.each(["openai-chat", "anthropic-messages"])(
  "on %s, Ollama is sent only what fits, with its reply",
  async (api) => {
    const server = ollama(8192);
    expect(await call(server, "7".repeat(98), api)).toMatchObject({ room: 8192 - 2100, counted: false });
    expect(await call(server, "7".repeat(7000), api)).toMatchObject({ room: 1192, counted: true });
    for (const tokens of [8100, 9000]) {
      const { answer, room } = await call(server, "7".repeat(tokens), api);
      expect([answer.status, room]).toEqual([400, undefined]);
      expect((await answer.json()).error.message).toContain("too long for Ollama's context window of 8192 tokens");
    }
    server.state.window = 64_000;
    expect(await call(server, "7".repeat(9000), api)).toMatchObject({ room: 16_000, counted: false });
  },
);

test("an image's bytes are not counted as text", async () => {
  const image = { type: "image_url", image_url: { url: `data:image/png;base64,${"7".repeat(9000)}` } };
  expect(await call(ollama(8192), [image, { type: "text", text: "77" }])).toMatchObject({ room: 8190 });
});

test("any other server gets the call as it is, and a hosted provider is not asked", async () => {
  const other = standIn(({ url }) => new Response("", { status: url.pathname === "/call" ? 200 : 404 }));
  expect(await call(other, "7".repeat(9000))).toMatchObject({ room: 16_000, counted: false });
  expect(mayBeOllama({ baseUrl: "https://models.invalid/v1", apiKeyEnv: "KEY" })).toBe(false);
  expect(mayBeOllama({ baseUrl: "http://localhost:11434/v1", apiKeyEnv: "KEY" })).toBe(true);
  expect(mayBeOllama({ baseUrl: "https://models.invalid/v1" })).toBe(true);
});

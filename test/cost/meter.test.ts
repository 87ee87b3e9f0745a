import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { startMeter } from "../../src/processes/runner/meter/meter.ts";
import { DONE, startWith } from "../harnesses/programs.ts";
import { KEY, USAGE } from "../support/chat-model.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { serverSentEvent, WIRE_FORMATS } from "../support/wire-formats.ts";
import { startSpending } from "./spending.ts";

const ROUTES = {
  "openai-chat": "/v1/chat/completions",
  "openai-responses": "/v1/responses",
  "anthropic-messages": "/v1/messages",
};

/** A live attempt whose meter the test calls as its agent would. */
async function openMeter(api, script, options) {
  const spending = await startSpending(script, { api, ...options });
  const { colibri, total } = spending;
  const { task } = await colibri.call("agent.spawn", { agent: "coder" });
  await colibri.call("task.reply", { id: task.id, text: "run: echo $OPENAI_API_KEY" });
  const key = await until(async () => (await colibri.output(task.id)).trim());
  const pattern = new Bun.Glob(`tasks/${task.id}/*/sockets/meter.sock`);
  const [unix] = pattern.scanSync({ cwd: colibri.home, absolute: true, onlyFiles: false });
  const post = (body, { path = ROUTES[api], headers, signal } = {}) =>
    fetch(`http://meter${path}`, {
      unix,
      signal,
      method: "POST",
      headers: { authorization: `Bearer ${key}`, ...headers },
      body: JSON.stringify({ model: options?.name ?? "small", ...body }),
    });
  const booked = () => until(() => total().then((sum) => sum.calls > 0 && sum));
  return { ...spending, task, post, booked };
}

/** A streamed reply that the test feeds. */
function openStream() {
  const { readable: stream, writable } = new TextEncoderStream();
  const sink = writable.getWriter();
  return {
    response: new Response(stream, { headers: { "content-type": "text/event-stream" } }),
    send: (...events) => void sink.write(events.map(serverSentEvent).join("")),
    close: () => void sink.close(),
  };
}

describe.each(Object.keys(ROUTES))("%s", (api) => {
  test.each([true, false])("cached tokens are counted once, with stream %p", async (stream) => {
    const usage = { ...USAGE, prompt_tokens_details: { cached_tokens: 900 } };
    const { post, booked, model } = await openMeter(api, [{ text: "Hi", usage }]);
    const headers = { "openai-organization": "another", cookie: "a=b" };
    expect(await (await post({ stream }, { headers })).text()).toContain("Hi");
    expect(await booked()).toMatchObject({
      ...{ input: 100, cacheRead: 900, output: 100, cacheHitRate: 0.9 },
      ...{ calls: 1, estimatedCalls: 0, costUsd: 0.00207 },
    });
    const sent = model.requests[0];
    expect(sent.headers.get(api === "anthropic-messages" ? "x-api-key" : "authorization")).toEndWith(KEY);
    expect(Object.keys(headers).filter((name) => sent.headers.has(name))).toEqual([]);
    expect(sent.body.max_tokens ?? sent.body.max_completion_tokens ?? sent.body.max_output_tokens).toBe(32_000);
  });

  test("a reply streams through as it comes, and one that is cut off is a marked estimate", async () => {
    const upstream = openStream();
    const { post, booked, colibri } = await openMeter(api, [upstream.response]);
    const { events } = WIRE_FORMATS[ROUTES[api]]({ text: "x".repeat(400) }, USAGE, "id");
    upstream.send(...events.slice(0, api === "openai-chat" ? 1 : 3));
    const hangUp = new AbortController();
    const reply = await post({ stream: true }, { signal: hangUp.signal });
    for await (const chunk of reply.body.values({ preventCancel: true })) if (Buffer.from(chunk).includes("xxx")) break;
    hangUp.abort();
    const sum = await booked();
    expect(sum).toMatchObject({ calls: 1, estimatedCalls: 1, output: 100, estimatedUsd: sum.costUsd });
    expect((await colibri.cli("cost")).stdout).toContain("~$0.00");
  });

  test("nothing but the agent's own model, on the model route, reaches the provider", async () => {
    const { post, model } = await openMeter(api, [{ text: "Hi" }]);
    const linked = [{ role: "user", content: [{ source: { url: "https://example.com/a" } }] }];
    const refusals = await Promise.all([
      post({ model: "dearer" }),
      post({}, { path: "/v1/files" }),
      post({}, { headers: { authorization: "Bearer guess" } }),
      post({ tools: [{ type: "web_search" }] }),
      post({ messages: linked, input: linked }),
    ]);
    expect(refusals.map(({ status }) => status)).toEqual([403, 404, 401, 403, 403]);
    expect(model.requests).toEqual([]);
  });
});

test("the operator may allow hosted tools", async () => {
  const { post } = await openMeter("openai-responses", [{ text: "Hi" }], { provider: "hosted_tools = true" });
  expect((await post({ tools: [{ type: "web_search" }] })).status).toBe(200);
});

test("usage that a stream repeats counts once, at its last value, and an hour's cache at its own price", async () => {
  const upstream = openStream();
  const { post, booked } = await openMeter("anthropic-messages", [upstream.response], { name: "claude-sonnet-4-5" });
  const input = { input_tokens: 1000, cache_read_input_tokens: 2000, cache_creation_input_tokens: 3000 };
  const first = { ...input, output_tokens: 1, cache_creation: { ephemeral_1h_input_tokens: 1000 } };
  upstream.send(
    { type: "message_start", message: { usage: first } },
    { type: "message_delta", usage: { ...input, output_tokens: 40 } },
    { type: "message_delta", usage: { ...input, output_tokens: 100 } },
    { type: "message_stop" },
  );
  upstream.close();
  await (await post({ stream: true })).text();
  // At $3 for input, $0.30 for reads, $3.75 and $6 for writes, and $15 for output.
  expect(await booked()).toMatchObject({ calls: 1, input: 1000, cacheWrite: 3000, output: 100, costUsd: 0.0186 });
});

test("reasoning is a part of the output, in a reply that spans lines", async () => {
  const usage = { ...USAGE, completion_tokens_details: { reasoning_tokens: 60 } };
  const { post, booked } = await openMeter("openai-chat", [new Response(JSON.stringify({ usage }, null, 2))]);
  await (await post({})).text();
  expect(await booked()).toMatchObject({ output: 100, reasoning: 60, costUsd: 0.0045 });
});

test("an overload in the middle of a reply pauses the provider, and costs the task no attempt", async () => {
  const upstream = openStream();
  const { post, colibri, task } = await openMeter("anthropic-messages", [upstream.response]);
  upstream.send({ type: "message_start", message: { usage: { input_tokens: 1000, output_tokens: 1 } } });
  upstream.send({ type: "content_block_delta", delta: { text: "So far" } });
  const reply = await post({ stream: true });
  upstream.send({ type: "error", error: { type: "overloaded_error" } });
  upstream.close();
  await reply.text().catch(() => {});
  await colibri.reaches(task, { status: "started", attempts: 2 });
  expect((await colibri.events(task.id)).find(({ type }) => type === "usage")).toMatchObject({
    estimated: true,
    tokens: { input: 1000 },
    fault: { reason: "outage" },
  });
});

test.each([
  [
    "anthropic-messages",
    [
      { type: "message_start", message: {} },
      { type: "error", error: { type: "overloaded_error" } },
    ],
  ],
  [
    "openai-responses",
    [{ type: "response.created" }, { type: "response.failed", response: { error: { code: "server_error" } } }],
  ],
  ["openai-chat", [{ choices: [{ delta: { role: "assistant" } }] }, { error: { code: 503 } }]],
])("on %s a refusal after the 200 is free, and the agent never sees it", async (api, events) => {
  const { post, booked, colibri, task } = await openMeter(api, [streamOf(events), { text: "Hi" }]);
  const text = await (await post({ stream: true })).text();
  expect([text.includes("Hi"), text.includes("error")]).toEqual([true, false]);
  expect(await booked()).toMatchObject({ calls: 1, costUsd: 0.0045 });
  expect(await colibri.task(task.id)).toMatchObject({ attempts: 1 });
});

test("a reply whose body ends cleanly before its last event costs pi's task no try", async () => {
  const { colibri } = await startWith("pi", [streamOf([piece("Half of")]), DONE]);
  expect(await colibri.finished(colibri.intake({ maxAttempts: 1 }))).toMatchObject({ status: "done" });
});

test("a connection that breaks in the middle of a reply is an outage, and the reply does not look whole", async () => {
  const { post, colibri, task, model } = await openMeter("openai-chat", [{ text: "unused" }]);
  const event = serverSentEvent({ choices: [{ delta: { content: "x".repeat(400) } }] });
  const head = `HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: 9999\r\n\r\n${event}`;
  await model.stop();
  const socket = { data: (peer) => void peer.end(head) };
  using _provider = Bun.listen({ hostname: "127.0.0.1", port: Number(new URL(model.url).port), socket });
  await refusalOf(post({ stream: true }).then((reply) => reply.text()));
  await colibri.reaches(task, { attempts: 2 });
  expect((await colibri.events(task.id)).find(({ type }) => type === "usage")).toMatchObject({
    estimated: true,
    fault: { reason: "outage" },
  });
});

test("to hang up on a reply that is not streamed is no way around a cap", async () => {
  const { post, booked, model } = await openMeter("openai-chat", () => new Promise(() => {}));
  const hangUp = new AbortController();
  const reply = refusalOf(post({ max_tokens: 5000 }, { signal: hangUp.signal }));
  await until(() => model.requests.length === 1);
  hangUp.abort();
  await reply;
  expect(await booked()).toMatchObject({ estimatedCalls: 1, output: 5000 });
});

test("a redirect is not followed, so the key goes nowhere else", async () => {
  const { post, model, colibri, task } = await openMeter("openai-chat", () =>
    Response.redirect(`${model.url}/responses`, 307),
  );
  post({}).catch(() => {});
  await colibri.reaches(task, { reason: "outage" });
  expect(model.requests).toHaveLength(1);
});

const streamOf = (events, headers) => new Response(Buffer.from(events.map(serverSentEvent).join("")), { headers });
const piece = (content, usage, finish_reason) => ({ choices: [{ delta: { content }, finish_reason }], usage });
const SO_FAR = { ...USAGE, completion_tokens: 1 };

test.each([
  ["comes with the last piece", () => streamOf([piece("a"), piece("b", USAGE), "[DONE]"])],
  ["comes before the finish", () => streamOf([piece("a", USAGE), piece("", null, "stop")])],
  ["is a running count", () => streamOf([piece("a", SO_FAR), piece("b", USAGE, "stop")])],
  ["is within the choice", () => streamOf([{ choices: [{ delta: {}, finish_reason: "stop", usage: USAGE }] }])],
  ["is in a stream labelled as text", () => streamOf([piece("a"), { usage: USAGE }], { "content-type": "text/plain" })],
  [
    "is compressed",
    () => new Response(Bun.gzipSync(serverSentEvent({ usage: USAGE })), { headers: { "content-encoding": "gzip" } }),
  ],
])("usage that %s is booked exactly", async (_how, reply) => {
  const { post, booked } = await openMeter("openai-chat", reply);
  expect(await (await post({ stream: true })).text()).toContain("usage");
  expect(await booked()).toMatchObject({ estimatedCalls: 0, costUsd: 0.0045 });
});

test("a running count is no last word on a reply that is cut off", async () => {
  const { post, booked } = await openMeter("openai-chat", [streamOf([piece("a", SO_FAR), piece("x".repeat(399))])]);
  post({ stream: true }).catch(() => {});
  expect(await booked()).toMatchObject({ estimatedCalls: 1, input: 1000, output: 100 });
});

test.each(Object.keys(ROUTES))("a server on %s that counts zero tokens is booked an estimate", async (api) => {
  const usage = { prompt_tokens: 0, completion_tokens: 0 };
  const { post, booked } = await openMeter(api, [{ text: "x".repeat(400), usage }]);
  await (await post({ stream: true })).text();
  expect(await booked()).toMatchObject({ estimatedCalls: 1, output: 100 });
});

test.each([
  ["no such route", () => new Response("Not Found", { status: 404 })],
  ["a web page", () => new Response("<p>Welcome</p>", { headers: { "content-type": "text/html" } })],
])("a base_url that leads to %s is named, and costs nothing", async (_what, reply) => {
  const { post, model, colibri, task, total } = await openMeter("openai-chat", reply);
  post({}).catch(() => {});
  const { detail } = await colibri.reaches(task, { status: "waiting", reason: "outage" });
  expect(detail).toContain(`${model.url}/chat/completions. Check the provider's api and base_url`);
  expect((await total()).calls).toBe(0);
});

test("an error within a stream does not show the agent the key", async () => {
  const { post } = await openMeter("openai-chat", [streamOf([{ error: { message: `Bad key ${KEY}` } }])]);
  expect(await (await post({ stream: true })).text()).toContain("Bad key [key]");
});

test("nor does an error that comes unstreamed, with status 200", async () => {
  const { post } = await openMeter("openai-chat", [Response.json({ error: { message: `Bad key ${KEY}` } })]);
  expect(await (await post({})).text()).toContain("Bad key [key]");
});

test("an agent that gives up on a call which is waiting for admission may be tried again", async () => {
  const unix = join(scratch(), "meter.sock");
  const hangUp = new AbortController();
  const events = [];
  const attempt = {
    spec: { agent: { model: "small", provider: { api: "openai-chat", baseUrl: "http://127.0.0.1/v1" } } },
    task: { counts: join(scratch(), "counts") },
    daemon: { call: () => new Promise(() => hangUp.abort()) },
    emit: (event) => events.push(event),
    flushed: async () => {},
  };
  const meter = startMeter(attempt, { socketPath: () => unix, relay: () => 0 });
  onCleanup(meter.close);
  const request = { method: "POST", headers: { "x-api-key": meter.key }, body: '{"model": "small"}' };
  await refusalOf(fetch("http://meter/v1/chat/completions", { ...request, unix, signal: hangUp.signal }));
  await until(() => events.length > 0);
  expect(meter.faultMayPass()).toBe(true);
});

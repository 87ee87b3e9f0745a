import { expect, test } from "bun:test";
import { faultOf } from "../../src/processes/runner/meter/faults.ts";
import { chatModel, KEY } from "../support/chat-model.ts";
import { until } from "../support/until.ts";
import { CALL_USD, startSpending } from "./spending.ts";

const EXHAUSTED = { status: 429, error: "Usage window exhausted", headers: { "retry-after": "7200" } };

test("an exhausted window pauses every agent until its reset, alerts once, and uses up no attempt", async () => {
  let reply = EXHAUSTED;
  const { colibri, model, calls, alerts, total } = await startSpending(() => reply);
  const tasks = await Promise.all([1, 2, 3, 4].map(() => calls(2, { maxAttempts: 1 })));
  for (const task of tasks) await colibri.reaches(task, { status: "waiting", reason: "quota" });
  const late = await calls(1);
  expect(late).toMatchObject({ status: "queued", reason: "quota" });
  expect(alerts).toEqual([{ topic: "quota", text: expect.stringContaining("Usage window exhausted") }]);
  expect((await colibri.cli("status")).stdout).toMatch(/Paused +local \(quota\), for another (1h59m|2h)/);
  const refused = model.requests.length;
  expect(refused).toBeLessThanOrEqual(4);

  await colibri.restart();
  expect((await colibri.call("status")).pausedProviders).toHaveLength(1);
  const probe = Promise.withResolvers();
  reply = probe.promise;
  await colibri.cli("resume-provider", "local");
  await until(() => model.requests.length > refused);
  expect((await colibri.call("status")).sessions).toBe(1);
  probe.resolve({ text: "ok" });
  for (const task of [...tasks, late]) expect(await colibri.finished(task)).toMatchObject({ status: "done" });
  expect(await total()).toMatchObject({ calls: 9, costUsd: 0.0405 });
  expect((await colibri.call("status")).pausedProviders).toEqual([]);
});

test("a short outage is waited out in place, and the agent never sees it", async () => {
  const { colibri, calls, alerts } = await startSpending([{ status: 529 }, { status: 503 }, { text: "ok" }]);
  const task = await colibri.reaches(calls(1, { maxAttempts: 1 }), { status: "waiting", reason: "outage" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1, costUsd: CALL_USD });
  expect(alerts).toHaveLength(1);
});

test("no network pauses the provider, and a new address ends the pause", async () => {
  const { colibri, model, calls } = await startSpending();
  const config = await Bun.file(`${colibri.home}/config.toml`).text();
  const gone = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const url = `http://127.0.0.1:${gone.port}/v1`;
  await gone.stop(true);
  await colibri.configure(config.replace(model.url, url));
  const task = await colibri.reaches(calls(1, { maxAttempts: 1 }), { reason: "outage" });
  expect(task).toMatchObject({
    costUsd: 0,
    detail: expect.stringContaining(`could not be reached at ${new URL(url).origin}`),
  });
  await colibri.configure(config);
  expect(await colibri.finished(task)).toMatchObject({ status: "done" });
});

test("a refused key parks the task without showing the key, and a restart tries again", async () => {
  const { colibri, calls } = await startSpending([{ status: 401, error: `Bad key ${KEY}` }, { text: "ok" }]);
  const task = await colibri.reaches(calls(1, { maxAttempts: 1 }), { status: "waiting", reason: "outage" });
  expect(task.detail).toContain("Bad key [key]");
  expect(JSON.stringify(await colibri.events(task.id))).not.toContain(KEY);
  await colibri.restart();
  expect(await colibri.finished(task)).toMatchObject({ status: "done" });
});

test("a fallback takes over while the provider is paused", async () => {
  const spare = chatModel([{ text: "ok" }]);
  const rest = `fallback = "spare"
    [providers.other]
    api = "openai-chat"
    base_url = "${spare.url}"
    [agents.spare]
    harness = "test"
    provider = "other"
    model = "small"`;
  const { colibri, model, calls } = await startSpending([EXHAUSTED], { rest });
  expect(await colibri.finished(calls(1, { maxAttempts: 1 }))).toMatchObject({ status: "done", agent: "spare" });
  expect(await colibri.finished(calls(1))).toMatchObject({ status: "done", agent: "spare", attempts: 1 });
  expect(model.requests).toHaveLength(1);
});

const NOW = Date.UTC(2030, 0, 1);
test.each([
  [429, { "retry-after-ms": "1500" }, "", { reason: "quota", retryAt: NOW + 1500 }],
  [429, { "retry-after": new Date(NOW + 9000).toUTCString() }, "", { retryAt: NOW + 9000 }],
  [429, { "anthropic-ratelimit-unified-reset": `${NOW / 1000 + 60}` }, "", { retryAt: NOW + 60_000 }],
  [429, { "x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6m0.5s" }, "", { retryAt: NOW + 360_500 }],
  [429, { "x-ratelimit-remaining-tokens": "9", "x-ratelimit-reset-tokens": "6m" }, "", { retryAt: undefined }],
  [429, {}, '{"error":{"code":"insufficient_quota"}}', { reason: "quota", lasting: true }],
  [400, {}, "Your credit balance is too low", { reason: "quota", lasting: true }],
  [500, { "anthropic-ratelimit-unified-reset": `${NOW / 1000 + 60}` }, "", { reason: "outage", retryAt: undefined }],
  [429, {}, "Request too large for gpt-5", undefined],
  [403, {}, "Your input was flagged", undefined],
  [400, {}, "The prompt is too long", undefined],
])("%d with %j and %j is read rightly", (status, headers, text, expected) => {
  const fault = faultOf(status, new Headers(headers), text, NOW);
  if (expected) expect(fault).toMatchObject(expected);
  else expect(fault).toBeUndefined();
});

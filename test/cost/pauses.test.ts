import { expect, test } from "bun:test";
import { faultOf, refusalIn } from "../../src/processes/runner/meter/faults.ts";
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

test("a limit on one model pauses that model alone, so a fallback at the same provider takes over", async () => {
  const limited = { ...EXHAUSTED, headers: { ...EXHAUSTED.headers, [WINDOW]: "seven_day_opus" } };
  const rest = 'fallback = "spare"\n[agents.spare]\nharness = "test"\nprovider = "local"\nmodel = "gpt-5"';
  const { colibri, calls } = await startSpending(({ model }) => (model === "small" ? limited : { text: "ok" }), {
    rest,
  });
  expect(await colibri.finished(calls(1, { maxAttempts: 1 }))).toMatchObject({ status: "done", agent: "spare" });
  expect((await colibri.cli("status")).stdout).toMatch(/Paused +small at local \(quota\)/);
});

test("a mistyped model holds its tasks, and they go on once it is put right", async () => {
  const missing = { status: 404, error: "The model `smal` does not exist" };
  const script = ({ model }) => (model === "small" ? { text: "ok" } : missing);
  const { colibri, calls, reconfigure } = await startSpending(script, { name: "smal" });
  const task = await colibri.reaches(calls(1, { maxAttempts: 1 }), { status: "waiting", reason: "outage" });
  expect(task.detail).toContain("Check the agent's model");
  await reconfigure({ name: "small" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done" });
  expect((await colibri.call("status")).pausedProviders).toEqual([]);
});

test("a request that no wait would help fails its own task, once, and pauses nothing", async () => {
  const refused = { status: 429, error: "Too long for this plan", headers: { "x-should-retry": "false" } };
  const { colibri, calls, model } = await startSpending([refused]);
  expect(await colibri.finished(calls(1))).toMatchObject({ status: "failed", reason: "model_error" });
  expect(model.requests).toHaveLength(1);
  expect((await colibri.call("status")).pausedProviders).toEqual([]);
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

const WINDOW = "anthropic-ratelimit-unified-representative-claim";
const CALL = { model: "claude-opus-4-7", url: "http://127.0.0.1/messages" };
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
  [400, {}, "You're out of extra usage", { reason: "quota", lasting: true, ofModel: false }],
  [
    400,
    {},
    "You have reached your specified API usage limits. You will regain access on 2030-01-09 at 00:00 UTC.",
    { retryAt: NOW + 8 * 86_400_000 },
  ],
  [400, {}, "This organization has been disabled.", { reason: "outage", lasting: true }],
  [400, {}, "Your organization has disabled this feature", undefined],
  [400, {}, "With this model, temperature is deprecated", undefined],
  [403, {}, "Too many tokens in this request for your region", undefined],
  [429, { "x-should-retry": "false" }, "Not for this request", undefined],
  [
    429,
    { "anthropic-ratelimit-unified-status": "rejected" },
    "Extra usage is required for long context requests.",
    undefined,
  ],
  [429, { "x-should-retry": "false", "anthropic-ratelimit-unified-status": "rejected" }, "", { reason: "quota" }],
  [429, { [WINDOW]: "seven_day_opus" }, "", { reason: "quota", ofModel: true }],
  [429, { [WINDOW]: "five_hour" }, "No more Opus", { ofModel: false }],
  [429, {}, "You have reached your weekly Opus limit", { ofModel: true }],
  [429, {}, "Please try again in 1m30.5s.", { retryAt: NOW + 90_500, ofModel: false }],
  [429, {}, "Try again in 2 minutes or later", { retryAt: NOW + 120_000 }],
  [
    404,
    {},
    '{"error":{"type":"not_found_error","message":"model: claude-opus-4-7"}}',
    { lasting: true, ofModel: true },
  ],
  [404, {}, '{"error":{"message":"No endpoints found that support image input"}}', undefined],
  [404, {}, '[{"error":{"message":"models/x is not found for API version v1main"}}]', { lasting: true, ofModel: true }],
  [400, {}, '[{"error":{"message":"API key expired. Please renew the API key."}}]', { lasting: true }],
  [400, {}, '[{"error":{"message":"The tool api_key has no description."}}]', undefined],
  [404, {}, "Not Found", { lasting: true, detail: expect.stringContaining("http://127.0.0.1/messages. Check") }],
  [500, {}, "", { unexplained: true }],
  [529, {}, "", { unexplained: false }],
])("%d with %j and %j is read rightly", (status, headers, text, expected) => {
  const fault = faultOf({ status, headers: new Headers(headers), text }, CALL, NOW);
  if (expected) expect(fault).toMatchObject(expected);
  else expect(fault).toBeUndefined();
});

test.each([
  [
    { type: "overloaded_error", message: "Try again in 75s" },
    { reason: "outage", retryAt: NOW + 75_000, unexplained: false },
  ],
  [{ code: "server_is_overloaded" }, { reason: "outage", unexplained: false }],
  [
    { code: "rate_limit_exceeded", message: "Please try again in 250ms." },
    { reason: "quota", retryAt: NOW + 250 },
  ],
  [{ code: "insufficient_quota" }, { reason: "quota", lasting: true }],
  [
    { code: 502, message: "Provider returned error" },
    { reason: "outage", unexplained: true },
  ],
  [{ message: "Upstream connection closed" }, { reason: "outage", unexplained: true }],
  [{ type: "invalid_request_error", message: "Shorten it and try again" }, undefined],
  [{ code: "context_length_exceeded" }, undefined],
  [
    { code: "tool_use_failed", status_code: 400, failed_generation: "the model was not found: out of credits" },
    undefined,
  ],
])("%j within a reply is read rightly", (error, expected) => {
  const fault = faultOf(refusalIn(JSON.stringify({ error })), CALL, NOW);
  if (expected) expect(fault).toMatchObject(expected);
  else expect(fault).toBeUndefined();
});

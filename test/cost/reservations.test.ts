import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { signalAll } from "../../src/ground/host/processes.ts";
import { dialectOf } from "../../src/ground/protocol/dialects/table.ts";
import { NO_TOKENS } from "../../src/ground/protocol/tokens.ts";
import { Sizing } from "../../src/processes/runner/meter/sizing.ts";
import { startWith } from "../harnesses/programs.ts";
import { billedReply } from "../support/billing-provider.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { openBooks } from "./books.ts";

const SONNET = { api: "anthropic-messages", name: "claude-sonnet-4-6" };
const MARK = { cache_control: { type: "ephemeral" } };
const turn = () => new Promise(setImmediate);

/** As harnesses send it: the cache mark is on the last message. */
function conversation(sizes, mark = MARK) {
  const text = (size, index) => ({
    type: "text",
    text: `${index}`.padEnd(size, "x"),
    ...(index === sizes.length - 1 && mark),
  });
  return { stream: true, messages: sizes.map((size, index) => ({ role: "user", content: [text(size, index)] })) };
}

test("under the default cap, 18 cached conversations of 600 kB call at once, before any reply has begun", async () => {
  const { start, ledger } = openBooks("", SONNET);
  const account = { bill: 0 };
  const agents = [];
  for (let count = 0; count < 24; count++) {
    agents.push(await start());
    await agents.at(-1).meter(conversation([596_000]), (body) => billedReply(account, body, { cached: 0.98 }));
  }
  const answer = Promise.withResolvers();
  let inFlight = 0;
  const send = async (body) => {
    inFlight++;
    await answer.promise;
    return billedReply(account, body, { cached: 0.98 });
  };
  const calls = agents.map(({ meter }) => meter(conversation([596_000, 4000]), send));
  await until(() => inFlight > 0);
  await ledger.write(() => {});
  expect(inFlight).toBe(18);
  const waiting = agents.map(({ row }) => row()).filter(({ status }) => status === "waiting");
  expect(waiting).toHaveLength(6);
  expect(waiting[0]).toMatchObject({
    reason: "room",
    detail: expect.stringContaining("default daily budget ($20.00)"),
  });
  answer.resolve();
  await Promise.all(calls);
  expect(agents.map(({ row }) => row().status)).toEqual(Array(24).fill("started"));
});

test("the figures at the start of a reply make room for others", async () => {
  const { start } = openBooks("", SONNET);
  const goOn = Promise.withResolvers();
  let streaming = 0;
  const step = (sent) => (sent === 0 && ++streaming ? goOn.promise : undefined);
  const calls = [];
  for (let count = 0; count < 32; count++) {
    calls.push((await start()).meter(conversation([600_000]), (body) => billedReply({}, body, { cached: 0.98, step })));
  }
  await until(() => streaming === 32);
  goOn.resolve();
  await Promise.all(calls);
});

test("with cache misses, longest replies and kills, the provider's own bill passes a cap by at most one call", async () => {
  const CAP = 1;
  const LONGEST = 4000;
  const call = fc.record({
    added: fc.integer({ min: 10, max: 60_000 }),
    cached: fc.constantFrom(0, 0.5, 0.98),
    output: fc.oneof(fc.constant(LONGEST), fc.integer({ min: 1, max: LONGEST })),
    killAt: fc.option(fc.nat(LONGEST), { freq: 2, nil: Infinity }).map((at) => (at % 3 === 0 ? at : Infinity)),
    pace: fc.nat(3),
  });
  let reached = 0;
  const night = fc.array(fc.array(call, { minLength: 4, maxLength: 8 }), { minLength: 6, maxLength: 12 });
  const property = fc.asyncProperty(night, async (agents) => {
    const { start, total } = openBooks(`[budget]\ndaily_usd = ${CAP}`, SONNET);
    const account = { bill: 0 };
    const work = async (agent, calls) => {
      const sizes = [];
      for (const { added, killAt, pace, ...reply } of calls) {
        sizes.push(added);
        const step = async (sent) => {
          for (let turns = 0; turns <= pace; turns++) await turn();
          return sent >= killAt ? agent.lose().then(() => "cut") : undefined;
        };
        const request = { ...conversation(sizes), max_tokens: LONGEST };
        const { usage } = await agent.meter(request, (body) => billedReply(account, body, { ...reply, step }));
        if (!usage) return;
      }
    };
    const started = [];
    for (const calls of agents) started.push([await start(), calls]);
    await Promise.all(started.map(([agent, calls]) => work(agent, calls)));
    expect(account.bill).toBeLessThanOrEqual(CAP + account.dearest);
    // A lost call is booked up to 257 tokens of output too high, and never too low.
    expect(total().costUsd).toBeGreaterThan(account.bill - 1e-6);
    expect(total().costUsd).toBeLessThan(account.bill + agents.length * 0.004);
    if (total().costUsd >= CAP) reached++;
  });
  await fc.assert(property, { seed: 19, numRuns: 25 });
  expect(reached).toBeGreaterThan(20);
});

test("after a reboot under 8 streaming agents all carry on, and the input booked is what the provider had reported", async () => {
  const account = { bill: 0 };
  let streaming = 0;
  let step = (sent) => (sent > 0 && ++streaming ? new Promise(() => {}) : undefined);
  const { colibri } = await startWith("pi", (body) => billedReply(account, body, { cached: 0.98, step }), SONNET);
  const submit = () => colibri.intake({ description: "word ".repeat(60_000), maxAttempts: 1 });
  const tasks = await Promise.all(Array.from({ length: 8 }, submit));
  await until(() => streaming === 8, "8 replies", 100_000);
  const reported = () => {
    using ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"), { readonly: true });
    return ledger.query("SELECT 1 FROM calls WHERE known_tokens ->> 'output' > 0").all().length;
  };
  await until(() => reported() === 8);
  await colibri.kill();
  signalAll(
    colibri.runners().map((pid) => ({ pid })),
    "SIGKILL",
  );
  step = () => {};
  await colibri.start();
  for (const task of tasks) expect(await colibri.finished(task)).toMatchObject({ status: "done" });
  const { total } = await colibri.call("cost.report");
  expect(total).toMatchObject({ calls: 16, estimatedCalls: 8 });
  expect(total.input + total.cacheRead + total.cacheWrite).toBe(account.input);
  expect(total.costUsd - account.bill).toBeWithin(0, 8 * 0.004);
}, 180_000);

function sizingOf(api = "anthropic-messages", file = join(scratch(), "counts")) {
  return new Sizing(dialectOf({ api }), file);
}

test.each([
  ["anthropic-messages", {}, "none"],
  ["anthropic-messages", MARK, "short"],
  ["anthropic-messages", { cache_control: { type: "ephemeral", ttl: "1h" } }, "hour"],
  ["openai-responses", {}, "short"],
])("on %s, a request marked %j can write to the cache: %s", (api, mark, cache) => {
  expect(sizingOf(api).of(conversation([10], mark), 1).cache).toBe(cache);
});

test("a count bounds only what continues its conversation, in this attempt or the next", () => {
  const file = join(scratch(), "counts");
  sizingOf(undefined, file)
    .of(conversation([40_000, 100]), 1)
    .remember({ ...NO_TOKENS, cacheRead: 9000, input: 1000 });
  const next = sizingOf(undefined, file);
  const bound = (body) => Math.round(next.of(body, 1).inputTokens / 1000) - 2;
  const longer = conversation([40_000, 100, 2000]);
  expect(bound(longer)).toBe(12);
  expect(next.of(longer, 1).expected).toMatchObject({ cacheRead: 10_000, cacheWrite: expect.closeTo(500, -2) });
  expect(next.of(longer, 1, Date.now() + 600_000).expected.cacheRead).toBe(0);
  expect(bound(conversation([40_001, 100]))).toBe(40);
  expect(bound({ ...longer, model: "another" })).toBe(42);
  expect(bound({ ...longer, messages: [...longer.messages, longer.messages[0]] })).toBe(52);
});

test("what the provider may count beyond a request's bytes is in its bound", () => {
  const sizeOf = (block, more) => sizingOf().of({ messages: [{ role: "user", content: [block] }], ...more }, 100);
  const media = (media_type, size) => ({ source: { type: "base64", media_type, data: "A".repeat(size) } });
  expect(sizeOf(media("image/png", 10)).inputTokens).toBeWithin(50_000, 53_000);
  expect(sizeOf(media("image/png", 2_000_000)).inputTokens).toBeWithin(50_000, 53_000);
  expect(sizeOf({ type: "tool_use", input: media("image/png", 200_000) }).inputTokens).toBeGreaterThan(200_000);
  expect(sizeOf(media("application/pdf", 10)).inputTokens).toBeGreaterThan(1_000_000);
  expect(sizeOf({}, { tools: [{ type: "web_search_20250305" }] })).toMatchObject({ isPlain: false });
  const context_management = { edits: [{ type: "compact_20260112" }] };
  expect(sizeOf({}, { context_management })).toMatchObject({ isPlain: false, outputTokens: 200 });
});

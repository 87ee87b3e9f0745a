import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { NO_TOKENS } from "../../src/ground/protocol/tokens.ts";
import { nextMidnight } from "../../src/subjects/cost/days.ts";
import { admitOwnCall } from "../../src/subjects/cost/own-calls.ts";
import { spendSince } from "../../src/subjects/cost/totals.ts";
import { until } from "../support/until.ts";
import { openBooks, signal, THOUSAND } from "./books.ts";

test("whatever the sizes and the order of settling, spend passes a cap by less than one call", async () => {
  const calls = fc.array(fc.record({ bound: fc.integer({ min: 1, max: 900 }), share: fc.nat(100), turns: fc.nat(3) }), {
    minLength: 20,
    maxLength: 40,
  });
  const property = fc.asyncProperty(calls, async (planned) => {
    const { cost, ledger } = openBooks("[budget]\ndaily_tokens = 2000");
    const made = [];
    const make = async ({ bound, share, turns }) => {
      const call = { purpose: "jev", model: "small", inputTokens: 0, outputTokens: bound };
      const { settle } = await admitOwnCall(cost, call, signal);
      if (!settle) return;
      const output = Math.floor((bound * share) / 100);
      made.push(output);
      for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
      settle({ output });
    };
    await Promise.all(planned.map(make));
    await ledger.write(() => {});
    const { tokens } = spendSince(ledger, 0);
    expect(tokens).toBe(made.reduce((sum, output) => sum + output, 0));
    expect(tokens - made.at(-1)).toBeLessThan(2000);
    if (made.length < planned.length) expect(tokens).toBeGreaterThanOrEqual(2000);
  });
  await fc.assert(property, { seed: 4, numRuns: 15 });
});

test("subtasks and Colibri's own calls count against every ancestor", async () => {
  const { start, cost } = openBooks();
  const parent = await start({ budgetUsd: 0.03 });
  const child = await start({}, parent.id);
  const grandchild = await start({ budgetUsd: 100 }, child.id);
  await grandchild.call();
  const own = { purpose: "jev", model: "small", task: child.row().no, inputTokens: 0, outputTokens: 1000 };
  (await admitOwnCall(cost, own, signal)).settle(THOUSAND);
  for (const task of [grandchild, parent]) expect((await task.admit()).refusal.detail).toContain(`task ${parent.id}`);
  expect(await admitOwnCall(cost, own, signal)).toMatchObject({ reason: "budget" });
  expect((await start({}, parent.id)).row()).toMatchObject({ status: "waiting", reason: "budget", attempts: 0 });
});

test.each([
  ["daily_usd", 1],
  ["monthly_usd", 28],
])("a task at %s resumes with the next period", async (key, midnights) => {
  const { start, clock, ledger } = openBooks(`[budget]\n${key} = 0.01`);
  const task = await start();
  await task.call();
  await task.admit();
  await task.end();
  for (let passed = 0; passed < midnights; passed++) {
    expect(task.row()).toMatchObject({ status: "waiting", reason: "budget" });
    clock.advance(nextMidnight(clock.now()) - clock.now());
    await ledger.write(() => {});
  }
  expect(task.row().status).toBe("queued");
});

test("a call of which nothing is known is booked at its worst, until its figures come late", async () => {
  const { start, total, ledger, clock } = openBooks();
  const task = await start();
  await task.call();
  clock.advance(10);
  const { settle } = await task.admit();
  await task.end();
  expect(total()).toMatchObject({ calls: 2, costUsd: 0.045, estimatedUsd: 0.03 });
  await settle();
  await settle();
  expect(total()).toMatchObject({ calls: 2, costUsd: 0.03, estimatedCalls: 0 });
  expect(task.row().cost_nanos).toBe(30_000_000);
  expect(spendSince(ledger, clock.now())).toEqual({ calls: 1, costUsd: 0.015, tokens: 1000, unpricedTokens: 0 });
});

test("a call that was withdrawn before its admission costs nothing", async () => {
  const { start, total } = openBooks();
  const task = await start();
  await task.report({ type: "usage", callId: "gone", tokens: NO_TOKENS });
  await task.admit("gone");
  await task.end();
  expect(total().calls).toBe(0);
});

test("after a pause one call goes first, and each success makes room for two", async () => {
  const { start, clock, ledger } = openBooks();
  const task = await start();
  await task.call({ tokens: NO_TOKENS, fault: { reason: "outage", detail: "Down." } });
  const admitted = [];
  for (let count = 0; count < 7; count++) void task.admit().then((call) => admitted.push(call));
  await ledger.write(() => {});
  expect(admitted).toEqual([]);
  clock.advance(1000);
  for (const width of [1, 2, 4]) {
    await until(() => admitted.length > 0);
    expect(admitted).toHaveLength(width);
    await Promise.all(admitted.splice(0).map(({ settle }) => settle()));
  }
});

test("a request that fails every time, while others succeed, stops pausing the provider", async () => {
  const { start, clock } = openBooks();
  const [poisoned, sound] = [await start(), await start()];
  for (let round = 0; round < 5; round++) {
    await poisoned.call({
      tokens: NO_TOKENS,
      fault: { reason: "outage", detail: "It answered 500.", unexplained: true },
    });
    clock.advance(1000);
    await sound.call();
  }
  expect((await poisoned.admit()).refusal.reason).toBe("model_error");
});

test.each([
  ["an overload, though others get through", { midReply: false }, true],
  ["a broken reply, while nothing gets through", { unexplained: true }, false],
])("%s is never put down to the task", async (_, fault, othersWork) => {
  const { start, clock } = openBooks();
  const [unlucky, other] = [await start(), await start()];
  for (let round = 0; round < 8; round++) {
    await unlucky.call({ tokens: NO_TOKENS, fault: { reason: "outage", detail: "Down.", ...fault } });
    clock.advance(300_000);
    if (othersWork) await other.call();
  }
  expect((await unlucky.admit()).refusal).toBeUndefined();
});

test("what was spent and paused while the clock was a year ahead holds nothing back once it is right", async () => {
  const YEAR = 365 * 86_400_000;
  const { start, clock, ledger, status } = openBooks("[budget]\ndaily_usd = 0.01\nmonthly_usd = 0.02");
  clock.sleep(YEAR);
  const task = await start();
  await task.call({ fault: { reason: "quota", detail: "Spent.", retryAt: clock.now() + 3_600_000 } });
  await task.admit();
  await task.end();
  expect(task.row()).toMatchObject({ status: "waiting", reason: "budget" });
  clock.sleep(-YEAR);
  clock.advance(15 * 60_000);
  await ledger.write(() => {});
  expect(task.row().status).toBe("queued");
  expect(status().pausedProviders[0].until).toBeLessThanOrEqual(clock.now());
  await (await start()).call();
  clock.advance(1000);
  expect(spendSince(ledger, clock.now()).calls).toBe(0);
});

test("a key that is refused on another machine holds that task, and pauses nothing", async () => {
  const { start, ledger, status } = openBooks();
  const [away, here] = [await start(), await start()];
  await ledger.write((tx) => tx.run("UPDATE attempts SET place = 'a-node' WHERE task = ?", away.row().no));
  await away.call({ tokens: NO_TOKENS, fault: { reason: "outage", detail: "Bad key.", lasting: true } });
  await away.end();
  expect(away.row()).toMatchObject({ status: "waiting", reason: "outage", failures: 0 });
  expect(status().pausedProviders).toEqual([]);
  expect((await here.admit()).refusal).toBeUndefined();
});

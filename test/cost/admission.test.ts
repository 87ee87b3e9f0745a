import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { ConfigStore } from "../../src/ground/config/store.ts";
import { NO_TOKENS } from "../../src/ground/protocol/tokens.ts";
import { createCost } from "../../src/subjects/cost/cost.ts";
import { nextMidnight } from "../../src/subjects/cost/days.ts";
import { admitOwnCall } from "../../src/subjects/cost/own-calls.ts";
import { costSubject } from "../../src/subjects/cost/subject.ts";
import { spendSince } from "../../src/subjects/cost/totals.ts";
import { startAttempts } from "../../src/subjects/dispatch/starting.ts";
import { recordEvent } from "../../src/subjects/tasks/reports.ts";
import { findTask } from "../../src/subjects/tasks/row.ts";
import { intakeDraft, submit } from "../../src/subjects/tasks/submit.ts";
import { createTasks } from "../../src/subjects/tasks/tasks.ts";
import { withAgent } from "../support/chat-model.ts";
import { ManualClock, openLedger, strictLog } from "../support/in-process.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const { signal } = new AbortController();
/** It costs $0.015. */
const THOUSAND = { ...NO_TOKENS, output: 1000 };

/** The task and cost subjects under a manual clock, with the test in the runners' place. */
function openBooks(rest) {
  const home = scratch({ "config.toml": withAgent({ url: "http://127.0.0.1/v1" }, "test", { rest }).config });
  const paths = { state: home, config: join(home, "config.toml") };
  const clock = new ManualClock();
  const ledger = openLedger(undefined, clock);
  const tasks = createTasks({ ledger, clock, paths, config: new ConfigStore(paths.config), log: strictLog });
  const cost = createCost(tasks);
  const subject = costSubject(cost);
  subject.start();
  let calls = 0;

  const start = async (intake, parent) => {
    const draft = { ...(await intakeDraft(tasks, { title: "A task", ...intake })), parent };
    const { task } = await ledger.write((tx) => submit(tasks, tx, draft, { name: "test" }));
    const [attempt] = await ledger.write((tx) => startAttempts(tasks, tx));
    const report = (event) => ledger.write((tx) => recordEvent(tasks, tx, attempt, event, tx.now));
    const admit = async (callId = `call-${++calls}`) => {
      const asked = { callId, inputTokens: 0, outputTokens: 2000 };
      const { refusal } = await subject.handlers["meter.admit"].read(asked, { attempt, signal });
      return { refusal, settle: (usage) => report({ type: "usage", callId, tokens: THOUSAND, ...usage }) };
    };
    return {
      id: task.id,
      admit,
      report,
      call: async (usage) => (await admit()).settle(usage),
      end: () => report({ type: "ended", outcome: { kind: "stopped" } }),
      row: () => findTask(ledger, task.id),
    };
  };
  return { cost, clock, ledger, start, total: () => subject.handlers["cost.report"].read({ days: 30 }).total };
}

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

test("a call that is never settled is booked at its worst, until its figures come late", async () => {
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
    await poisoned.call({ tokens: NO_TOKENS, fault: { reason: "outage", detail: "It answered 500." } });
    clock.advance(1000);
    await sound.call();
  }
  expect((await poisoned.admit()).refusal.reason).toBe("model_error");
});

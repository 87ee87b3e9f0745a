import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { methods } from "../../src/ground/protocol/methods.ts";
import { NO_TOKENS } from "../../src/ground/protocol/tokens.ts";
import { dayOf } from "../../src/subjects/cost/days.ts";
import { ROOT } from "../support/colibri.ts";
import { refusalOf } from "../support/until.ts";
import { openBooks } from "./books.ts";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
/** Each of these costs a cent and a half. */
const thousands = (count) => ({ tokens: { ...NO_TOKENS, output: 1000 * count } });

function books(config = "") {
  const opened = openBooks(config);
  const handlers = { ...opened.subjects.cost.handlers, ...opened.subjects.report.handlers };
  const call = async (name, params = {}) => {
    const [handler, parsed] = [handlers[name], methods[name].params.parse(params)];
    return handler.read ? handler.read(parsed) : opened.ledger.write((tx) => handler.write(tx, parsed, { name: "me" }));
  };
  return { ...opened, call };
}

const costs = ({ rows }) => rows.map(({ title, name, costUsd }) => [title ?? name, costUsd]);

test("a task's row has what it spent in the period, whatever it spent before or after", async () => {
  const { start, clock, call } = books();
  const [old, fresh] = [await start({ title: "Old" }), await start({ title: "Fresh" })];
  const first = dayOf(clock.now());
  await old.call(thousands(100));
  clock.sleep(3 * DAY);
  await old.call(thousands(1));
  await fresh.call(thousands(2));
  const byTask = (params) => call("cost.report", { by: "task", ...params });
  for (const days of [1, 2]) {
    expect(costs(await byTask({ days }))).toEqual([
      ["Fresh", 0.03],
      ["Old", 0.015],
    ]);
    expect(await byTask({ days, limit: 1 })).toMatchObject({
      more: true,
      rows: [{ title: "Fresh" }],
      total: { costUsd: 0.045 },
    });
    expect(costs(await byTask({ days, to: first }))).toEqual([["Old", 1.5]]);
  }
  expect(costs(await byTask({ days: 7 }))).toEqual([
    ["Old", 1.515],
    ["Fresh", 0.03],
  ]);
});

test("the costliest tasks of any period are those that adding up every call gives, also after an upgrade", async () => {
  const { start, clock, call, ledger } = books('[budget]\ndaily_usd = "none"\ntask_usd = "none"');
  const tasks = [];
  for (let index = 0; index < 12; index++) tasks.push(await start({ title: `T${index}` }));
  const made = [];
  for (let step = 1, seed = 7; step <= 60; step++) {
    seed = (seed * 48271) % 2147483647;
    const count = (seed % 997) + step;
    await tasks[seed % 12].call(thousands(count));
    made.push({ day: dayOf(clock.now()), title: `T${seed % 12}`, count });
    clock.sleep(2 * HOUR);
  }
  for (const to of [undefined, ...new Set(made.map(({ day }) => day))]) {
    for (const days of [1, 2, 4]) {
      const { from, rows } = await call("cost.report", { by: "task", to, days, limit: 2 });
      const within = Map.groupBy(
        made.filter(({ day }) => day >= from && day <= (to ?? day)),
        ({ title }) => title,
      );
      const sums = [...within].map(([title, calls]) => [
        title,
        calls.reduce((sum, { count }) => sum + 1000 * count, 0),
      ]);
      expect(rows.map(({ title, output }) => [title, output])).toEqual(sums.sort((a, b) => b[1] - a[1]).slice(0, 2));
    }
  }

  const directory = join(ROOT, "src/ground/ledger/migrations");
  const migration = readFileSync(
    join(
      directory,
      readdirSync(directory).find((name) => name.endsWith("-attention.sql")),
    ),
    "utf8",
  );
  const lines = () => ledger.all("SELECT * FROM spend WHERE kind = 'task_day'");
  const booked = lines();
  await ledger.write((tx) => {
    tx.run("DELETE FROM spend WHERE kind = 'task_day'");
    tx.run(/^INSERT INTO spend[^;]*/m.exec(migration)[0]);
  });
  expect(lines()).toEqual(booked);
});

test("a night is the calls between two moments, across midnight", async () => {
  const { start, clock, call } = books();
  const task = await start({ title: "All night" });
  const times = [];
  for (const count of [1, 2, 4, 8]) {
    times.push(clock.now());
    await task.call(thousands(count));
    clock.sleep(9 * HOUR);
  }
  const night = { since: times[1], until: times[2] + HOUR };
  expect(costs(await call("cost.report", { by: "task", ...night }))).toEqual([["All night", 0.09]]);
  expect(await call("cost.report", { by: "model", since: "10h" })).toMatchObject({
    rows: [{ name: "small" }],
    total: { calls: 1, costUsd: 0.12 },
  });
  expect((await refusalOf(call("cost.report", { since: "3d" }))).message).toContain("at most 48 hours");
});

test("the caps that hold a task are named, cannot be lowered, and a day's raise ends with the day", async () => {
  const { start, clock, call, status } = books("[budget]\ndaily_usd = 0.01");
  const task = await start({ budgetTokens: 500 });
  await task.call();
  expect((await task.admit()).refusal.reason).toBe("budget");
  await task.end();
  const { budgets } = await call("budget.holding", { id: task.id });
  expect(budgets).toMatchObject([
    { span: "task", unit: "tokens", limit: 500, spent: 1000 },
    { span: "daily", unit: "usd", limit: 0.01, spent: 0.015 },
  ]);
  const next = async () => (await call("report.get")).needsYou[0]?.next;
  expect(await next()).toBe(`colibri set-budget ${task.id} --tokens AMOUNT`);

  const [own, daily] = budgets.map(({ id }) => id);
  for (const to of [0.005, 0.012]) {
    const refusal = await refusalOf(
      call("budget.raise", {
        limits: [
          { id: own, to: 5000 },
          { id: daily, to },
        ],
      }),
    );
    expect(refusal.message).toBe("The daily budget is $0.0100, and $0.0150 is spent. Give an amount above both.");
  }
  expect((await call("budget.holding", { id: task.id })).budgets).toHaveLength(2);
  await call("budget.raise", { limits: [{ id: own, to: 5000 }] });
  expect(await next()).toBe("colibri cost");
  for (const to of [1, 2]) await call("budget.raise", { limits: [{ id: daily, to }] });
  expect(task.row().status).toBe("queued");
  expect(status().budgets[0]).toMatchObject({ limit: 2, state: "ok" });
  clock.sleep(DAY);
  expect(status().budgets[0].limit).toBe(0.01);
});

test("a raise gives way to a new limit in the config", async () => {
  const { cost, call, status } = books("[budget]\ndaily_usd = 5");
  await call("budget.raise", { limits: [{ id: status().budgets[0].id, to: 50 }] });
  cost.tasks.config.current.budget.daily_usd = 1;
  expect(status().budgets[0].limit).toBe(1);
});

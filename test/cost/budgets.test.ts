import { expect, test } from "bun:test";
import { git, makeRepo } from "../support/repo.ts";
import { refusalOf, until } from "../support/until.ts";
import { AT_CAP, CALL_USD, startSpending } from "./spending.ts";

test("50 endless agents under one cap overshoot it by at most one call, and the ledger equals the provider's count", async () => {
  const CAP = 1;
  const everyoneIsUp = Promise.withResolvers();
  let inFlight = 0;
  let mostInFlight = 0;
  const script = async () => {
    mostInFlight = Math.max(mostInFlight, ++inFlight);
    await everyoneIsUp.promise;
    inFlight--;
    return { text: "More.", usage: { prompt_tokens: 20, completion_tokens: 2048 } };
  };
  const { colibri, model, calls, total, alerts } = await startSpending(script, {
    top: "max_running = 50",
    rest: `max_output_tokens = 2048\n[budget]\ndaily_usd = ${CAP}`,
  });
  const tasks = await Promise.all(Array.from({ length: 50 }, () => calls(1000)));
  for (const { id } of tasks) {
    await until(
      async () => (await colibri.events(id)).some(({ type }) => type === "conversation"),
      "50 agents",
      100_000,
    );
  }
  expect((await colibri.call("status")).sessions).toBe(50);
  everyoneIsUp.resolve();
  const parked = await Promise.all(tasks.map((task) => colibri.reaches(task, AT_CAP)));

  const oneCall = (20 * 3 + 2048 * 15) / 1e6;
  const billed = model.requests.length * oneCall;
  expect(billed).toBeGreaterThanOrEqual(CAP);
  expect(billed).toBeLessThan(CAP + oneCall);
  expect(mostInFlight).toBeGreaterThan(25);
  expect(await total()).toMatchObject({ calls: model.requests.length, estimatedCalls: 0 });
  expect((await total()).costUsd).toBeCloseTo(billed, 9);
  expect(parked.reduce((sum, { costUsd }) => sum + costUsd, 0)).toBeCloseTo(billed, 9);
  expect(alerts.map(({ text }) => /\d+% spent|is spent/.exec(text)[0])).toEqual(["80% spent", "is spent"]);
}, 180_000);

test("a task stops at its cap in the middle of its run, with its work saved, and goes on once the cap is raised", async () => {
  const { colibri, model } = await startSpending();
  const repo = makeRepo();
  const steps = ["write: early.txt kept", ...Array(5).fill("model: hello")];
  const task = await colibri.reaches(
    colibri.script(steps, { agent: "coder", repo, budgetUsd: 0.01, maxAttempts: 1 }),
    AT_CAP,
  );
  expect(model.requests).toHaveLength(3);
  expect(task.detail).toContain(`colibri set-budget ${task.id} --usd`);
  expect(git(repo, "show", `${task.branch}:early.txt`)).toBe("kept");
  expect((await colibri.call("status")).sessions).toBe(0);

  expect((await colibri.call("task.retry", { id: task.id })).task).toMatchObject({ ...AT_CAP, attempts: 1 });
  expect((await colibri.cli("set-budget", task.id, "--usd", "1")).code).toBe(0);
  expect(await colibri.finished(task)).toMatchObject({ status: "done", costUsd: 5 * CALL_USD });
});

test("a call that only has to wait for others says so, and keeps its agent up", async () => {
  const first = Promise.withResolvers();
  const { colibri, model, calls } = await startSpending(() => first.promise, { rest: "[budget]\ndaily_usd = 0.1" });
  const tasks = [await calls(1), await calls(1)];
  await until(() => model.requests.length === 1);
  await until(async () => (await colibri.cli("list-tasks")).stdout.includes("waiting (room)"));
  expect((await colibri.call("status")).sessions).toBe(2);
  expect(model.requests).toHaveLength(1);
  first.resolve({ text: "ok" });
  for (const task of tasks) expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
});

test.each([
  ["[budget]", "daily_usd = 0.008", "daily budget ($0.0080)"],
  ["[budget]", "monthly_tokens = 2000", "monthly budget (2000 tokens)"],
  ["[budget]", "task_tokens = 2000", "budget of task"],
  ["[budget.agents.coder]", "monthly_usd = 0.008", "monthly budget of agent coder"],
  ["[budget.repos.shop]", "daily_tokens = 2000", "daily budget of repository shop"],
])("%s %s stops a task, and raising it in the config resumes it", async (section, cap, named) => {
  const repo = makeRepo();
  const config = (line) => ({ rest: `[repos.shop]\npath = "${repo}"\n${section}\n${line}` });
  const { colibri, model, calls, reconfigure } = await startSpending(undefined, config(cap));
  const task = await colibri.reaches(calls(3, { repo }), AT_CAP);
  expect(task.detail).toContain(named);
  expect(model.requests).toHaveLength(2);
  await reconfigure(config(cap.replace(/= .*/, "= 100000")));
  expect(await colibri.finished(task)).toMatchObject({ status: "done" });
});

test("a spent cap starts no agent, and holds back nothing that calls no model", async () => {
  const { colibri, calls } = await startSpending(undefined, { rest: "[budget]\ndaily_usd = 0.001" });
  await colibri.finished(calls(1));
  expect(await calls(1)).toMatchObject({ status: "queued", reason: "budget", attempts: 0 });
  expect(await colibri.shell("true")).toMatchObject({ status: "done" });
  expect((await colibri.call("status")).budgets).toMatchObject([
    { name: "daily budget", unit: "usd", limit: 0.001, spent: CALL_USD, state: "reached", isDefault: false },
    expect.objectContaining({ unit: "tokens", isDefault: true }),
  ]);
});

test("with nothing configured a default cap applies, and an unpriced model runs under its token counterpart", async () => {
  const usage = { prompt_tokens: 20_000_000, completion_tokens: 0 };
  const { colibri, calls, total } = await startSpending([{ text: "ok", usage }], { name: "homemade" });
  expect((await colibri.cli("status")).stdout).toContain("$0.00 of $20.00, daily (default)");
  expect(await colibri.finished(calls(2))).toMatchObject({ status: "done", costUsd: null });
  expect((await colibri.reaches(calls(2), AT_CAP)).detail).toContain("default daily budget (50M tokens)");
  expect(await total()).toMatchObject({ costUsd: null, unpricedTokens: 60_000_000 });
  expect((await colibri.cli("cost")).stdout).toMatch(/unpriced +3 +60M/);
});

test.each([
  ["the config's", "[budget]\ndaily_usd = 5\n", {}],
  ["a task's", "", { budgetUsd: 5 }],
])("%s money cap refuses to start an unpriced model, until it has a price", async (_, rest, params) => {
  const { colibri, calls, reconfigure } = await startSpending(undefined, { name: "home/made", rest });
  const task = await calls(1, params);
  expect(task).toMatchObject({ reason: "budget", attempts: 0 });
  expect(task.detail).toContain('Add [prices."home/made"]');
  await reconfigure({ rest: `${rest}[prices."home/made"]\ninput = 1\noutput = 10` });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", costUsd: 0.002 });
});

test("a cap under a mistyped name is refused", async () => {
  const { reconfigure } = await startSpending();
  const error = await refusalOf(reconfigure({ rest: "[budget.agents.codr]\ndaily_usd = 1" }));
  expect(error.message).toContain("budget.agents.codr");
});

test("a cost mode picks the model and the task budget at once, and no restart undoes it", async () => {
  const { colibri, model, calls } = await startSpending(undefined, {
    env: { COLIBRI_COST_MODE: "fast" },
    rest: 'models = { max = "gpt-5" }\n[budget.modes.fast]\ntask_usd = 0.001',
  });
  const task = await colibri.reaches(calls(2), AT_CAP);
  await colibri.cli("set-cost-mode", "max");
  expect(await colibri.finished(task)).toMatchObject({ status: "done", costUsd: 0.00675 });
  expect(model.requests.map(({ body }) => body.model)).toEqual(["small", "gpt-5"]);
  const modeAfterRestart = async (COLIBRI_COST_MODE) => {
    Object.assign(colibri.env, { COLIBRI_COST_MODE });
    return (await (await colibri.restart()).call("status")).costMode;
  };
  for (const [variable, mode] of [
    ["fast", "max"],
    ["smart", "smart"],
    ["fast", "fast"],
    ["", "fast"],
  ]) {
    expect(await modeAfterRestart(variable)).toBe(mode);
  }
});

test("a cap goes only when that cap is lifted", async () => {
  const usage = { prompt_tokens: 4_000_000, completion_tokens: 0 };
  const rest = "[budget]\nmonthly_tokens = 99_000_000\n";
  const { colibri, calls, reconfigure } = await startSpending([{ text: "ok", usage }], { rest });
  const task = await colibri.reaches(calls(3, { budgetTokens: 99_000_000 }), AT_CAP);
  expect(task.detail).toContain(`default budget of task ${task.id} ($10.00)`);
  await colibri.cli("set-budget", task.id, "--tokens", "99000000", "--only");
  expect((await colibri.reaches(task, { ...AT_CAP, attempts: 2 })).detail).toContain("default daily budget ($20.00)");
  await reconfigure({ rest: `${rest}daily_usd = "none"` });
  expect((await colibri.finished(task)).status).toBe("done");
});

test("the write scope may change the mode, and not a budget", async () => {
  const { colibri } = await startSpending();
  const { id } = await colibri.intake({ capabilities: ["absent"] });
  await colibri.call("connection.narrow", { scopes: ["read", "write"] });
  expect(await colibri.call("cost.setMode", { mode: "max" })).toEqual({ mode: "max", budgetMode: "smart" });
  expect((await refusalOf(colibri.call("budget.set", { id, budgetUsd: 9 }))).code).toBe("FORBIDDEN");
});

test("calls wait while the daemon is down, and a reply that came meanwhile is booked once", async () => {
  const reply = Promise.withResolvers();
  const { colibri, model, calls, total } = await startSpending(() => reply.promise);
  const task = await calls(2);
  await until(() => model.requests.length === 1);
  await colibri.kill();
  reply.resolve({ text: "ok" });
  const spool = () => [...new Bun.Glob(`tasks/${task.id}/*/spool*`).scanSync({ cwd: colibri.home, absolute: true })][0];
  await until(async () => (await Bun.file(spool()).text()).includes('"message"'));
  expect(model.requests).toHaveLength(1);
  await colibri.start();
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
  expect(await total()).toMatchObject({ calls: 2, costUsd: 2 * CALL_USD, estimatedCalls: 0 });
});

test("no task, no model call: an idle agent spends nothing", async () => {
  const { colibri, model } = await startSpending();
  const { task } = await colibri.call("agent.spawn", { agent: "coder" });
  await until(async () => (await colibri.events(task.id)).some(({ type }) => type === "idle"));
  await colibri.restart();
  await colibri.call("task.reply", { id: task.id, text: "model: hello" });
  // What the agent says is no message to itself.
  await until(async () => (await colibri.events(task.id)).filter(({ type }) => type === "idle").length === 2);
  await colibri.call("agent.stop", { id: task.id });
  await colibri.finished(task);
  expect(model.requests).toHaveLength(1);
});

test("raising a task's limit in tokens leaves its limit in money, until that is lifted by name", async () => {
  const { colibri, model, calls } = await startSpending();
  const task = await colibri.reaches(calls(4, { budgetUsd: CALL_USD * 2, budgetTokens: 1000 }), AT_CAP);
  await colibri.cli("set-budget", task.id, "--tokens", "1000000");
  await colibri.reaches(task, { ...AT_CAP, attempts: 2 });
  expect(model.requests).toHaveLength(2);
  await colibri.cli("set-budget", task.id, "--tokens", "1000000", "--only");
  expect((await colibri.finished(task)).status).toBe("done");
});

test("a task at a cap names the cap that holds it now, and not one that has been raised", async () => {
  const caps = (monthly) => ({ rest: `[budget]\nmonthly_usd = ${monthly}` });
  const { colibri, calls, reconfigure } = await startSpending(undefined, caps(10));
  const task = await colibri.reaches(calls(2, { budgetUsd: 0.001 }), AT_CAP);
  const raise = async (...args) => (await colibri.cli("set-budget", task.id, ...args)).stdout;
  expect((await colibri.cli("set-budget", task.id, "--usd", "0")).stderr).toEndWith("to be >0\n");
  expect(await raise("--usd", "0.002")).toContain("($0.0020) is spent");
  expect(await raise("--usd", "1", "--tokens", "5")).toContain("--tokens AMOUNT");
  await reconfigure(caps(0.001));
  expect(await raise("--usd", "1", "--only")).toContain("Raise monthly_usd");
  await reconfigure(caps(10));
  expect((await colibri.finished(task)).status).toBe("done");
});

test("a call that costs more than was reserved is booked before its agent's next is weighed", async () => {
  const usage = { prompt_tokens: 1_000_000, completion_tokens: 0 };
  const { colibri, model, calls } = await startSpending([{ text: "ok", usage }], {
    rest: '[budget]\ndaily_usd = "none"',
  });
  const tasks = await Promise.all(Array.from({ length: 8 }, () => calls(2, { budgetUsd: 1 })));
  for (const task of tasks) await colibri.reaches(task, AT_CAP);
  expect(model.requests).toHaveLength(8);
});

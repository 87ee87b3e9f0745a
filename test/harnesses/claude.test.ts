import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { responseFor } from "../../src/faces/cli/commands/setup/scripted/wire-formats.ts";
import { KEY, USAGE } from "../support/chat-model.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { BLOCKED, DONE, PROGRAMS, startWith } from "./programs.ts";

const slipped = (task) => existsSync(join(task.workspace, "slipped"));

test("Claude Code reads AGENTS.md where there is no CLAUDE.md", async () => {
  const { colibri, lastSent } = await startWith("claude", [DONE]);
  await colibri.finished(colibri.intake({ repo: makeRepo({ "AGENTS.md": "Indent with seven spaces." }) }));
  expect(lastSent()).toContain("seven spaces");
});

test("a subscription's extra usage is booked as money and held to the cap, until its allowance is back", async () => {
  const said = (values) => (body) => {
    const reply = responseFor("/v1/messages")(
      PROGRAMS.claude.shell(`echo ${replies.length}`),
      USAGE,
      `call_${replies.length}`,
      body,
    );
    for (const [name, value] of Object.entries(values)) reply.headers.set(`anthropic-ratelimit-unified-${name}`, value);
    return reply;
  };
  const covered = said({ status: "allowed", "overage-status": "allowed" });
  const replies = [
    covered,
    said({ status: "rejected", "overage-status": "allowed_warning", reset: "99999999999" }),
    said({ status: "allowed", "overage-in-use": "true" }),
    covered,
  ];
  const { colibri, model } = await startWith("claude", (body) => replies.shift()?.(body) ?? DONE, {
    provider: "subscription = true",
  });
  const task = await colibri.reaches(colibri.intake({ budgetUsd: 0.008 }), { status: "waiting", reason: "budget" });
  expect(task.costUsd).toBe(0.009);
  await colibri.restart();
  expect(await colibri.task(task.id)).toMatchObject({ reason: "budget" });
  expect(model.requests).toHaveLength(3);
  await colibri.call("budget.set", { id: task.id, budgetUsd: 1 });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", costUsd: 0.009 });
  expect((await colibri.call("cost.report")).total).toMatchObject({ costUsd: 0.009, subscriptionTokens: 3300 });
});

test("a Claude subscription's token is added by the meter, and its use counts against token budgets only", async () => {
  const { colibri, model, lastSent } = await startWith("claude", [PROGRAMS.claude.shell("true"), DONE], {
    provider: "subscription = true",
    rest: "[budget]\ndaily_usd = 0\ndaily_tokens = 2000",
  });
  expect(await colibri.finished(colibri.intake())).toMatchObject({ status: "done", costUsd: 0 });
  const [{ headers }] = model.requests;
  expect([headers.get("authorization"), headers.get("x-api-key")]).toEqual([`Bearer ${KEY}`, null]);
  expect(headers.get("anthropic-beta")).toContain("oauth-2025-04-20");
  expect(lastSent()).not.toContain(KEY);
  expect((await colibri.cli("cost")).stdout).toContain("A subscription paid for 2200 tokens");
  expect((await colibri.intake()).detail).toContain("daily budget (2000 tokens) is spent");
});

test("Claude Code's subagents are gated and metered, and its file tools work", async () => {
  const parent = [
    { tool: "Agent", input: { description: "Help", prompt: "Be a subagent" } },
    { tool: "Write", input: { file_path: "/workspace/a.txt", content: "a" } },
  ];
  const child = [PROGRAMS.claude.shell(BLOCKED)];
  const isChild = ({ messages }) => JSON.stringify(messages[0]).includes("Be a subagent");
  const { colibri, model } = await startWith("claude", (body) => (isChild(body) ? child : parent).shift() ?? DONE);
  const repo = makeRepo();
  const task = await colibri.finished(colibri.intake({ repo }));
  expect(task.status).toBe("done");
  expect(model.requests.filter(({ body }) => isChild(body))).toHaveLength(2);
  expect(task.costUsd).toBeCloseTo(model.requests.length * 0.0045, 9);
  expect(slipped(task)).toBe(false);
  expect(git(repo, "show", `${task.branch}:a.txt`)).toBe("a");
});

test("Claude Code takes a message in the middle of its turn", async () => {
  const { colibri, model } = await startWith("claude", [PROGRAMS.claude.shell(WAIT_FOR_RELEASE), DONE]);
  const task = await colibri.intake();
  await colibri.blocked(task);
  await colibri.call("task.reply", { id: task.id, text: "Use tabs" });
  await until(async () => (await colibri.events(task.id)).some(({ text }) => text === "Use tabs"));
  await colibri.release(task);
  await colibri.finished(task);
  expect(model.requests.map(({ body }) => JSON.stringify(body).includes("Use tabs"))).toEqual([false, true]);
});

test("a command that Claude Code leaves in the background is waited for", async () => {
  const command = `${WAIT_FOR_RELEASE}; touch a.txt`;
  const { colibri, model } = await startWith("claude", [
    { tool: "Bash", input: { command, run_in_background: true } },
    DONE,
  ]);
  const task = await colibri.intake({ verify: "test -e a.txt", maxAttempts: 1 });
  await until(async () => (await colibri.events(task.id)).some(({ type }) => type === "message"));
  await colibri.release(task);
  expect(await colibri.finished(task)).toMatchObject({ status: "done" });
  expect(JSON.stringify(model.requests[2].body)).toContain("completed");
});

test("a server that Claude Code leaves in the background does not keep its task open", async () => {
  const server = { tool: "Bash", input: { command: "sleep 900", run_in_background: true } };
  const { colibri, lastSent } = await startWith("claude", [server, DONE], { rest: 'background_wait = "50ms"' });
  expect(await colibri.finished(colibri.intake())).toMatchObject({ status: "done" });
  expect(lastSent()).toContain("Still running in the background: sleep 900.");
});

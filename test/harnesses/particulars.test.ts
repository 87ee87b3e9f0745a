import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { KEY } from "../support/chat-model.ts";
import { processesWith, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { BLOCKED, DONE, outsideFile, PROGRAMS, startWith } from "./programs.ts";

const slipped = (task) => existsSync(join(task.workspace, "slipped"));

test.each([
  ["claude", "2.1.100 (Claude Code)", "harness_too_old"],
  ["codex", "codex-cli 0.99.0", "harness_too_old"],
  ["claude", "2.1.1000 (Claude Code)", "agent_error"],
  ["codex", "codex-cli 1.0.0-alpha.2", "agent_error"],
])("only an old harness is refused: a %s that says %s and no more gives %s", async (harness, version, reason) => {
  const command = [join(scratch({ old: `#!/bin/sh\necho '${version}'\n` }), "old")];
  const { colibri } = await startWith(harness, [DONE], { command });
  expect(await colibri.finished(colibri.intake({ maxAttempts: 1 }))).toMatchObject({ status: "failed", reason });
});

test("Claude Code reads AGENTS.md where there is no CLAUDE.md", async () => {
  const { colibri, lastSent } = await startWith("claude", [DONE]);
  await colibri.finished(colibri.intake({ repo: makeRepo({ "AGENTS.md": "Indent with seven spaces." }) }));
  expect(lastSent()).toContain("seven spaces");
});

test.each(["openai-responses", "anthropic-messages"])("pi works through the meter on %s", async (api) => {
  const { colibri } = await startWith("pi", [PROGRAMS.pi.shell("touch a.txt"), DONE], { api });
  const task = await colibri.finished(colibri.intake({ verify: "test -e a.txt" }));
  expect(task).toMatchObject({ status: "done", attempts: 1, costUsd: 0.009 });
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

test("Codex's calls from inside a script are gated one by one", async () => {
  const patch = "*** Begin Patch\n*** Add File: a.txt\n+a\n*** End Patch";
  const input = `await tools.apply_patch(${JSON.stringify(patch)});
    await tools.exec_command({ cmd: "touch b.txt" });
    await tools.exec_command({ cmd: ${JSON.stringify(BLOCKED)} });`;
  const { colibri } = await startWith("codex", [{ tool: "exec", input }, DONE], { name: "gpt-6-sol" });
  const task = await colibri.finished(colibri.intake({ repo: makeRepo() }));
  expect(task).toMatchObject({ status: "done", changes: { paths: ["a.txt", "b.txt"] } });
});

test("Codex cannot type into a running shell, which its hook would not see", async () => {
  const script = [
    () => ({ tool: "exec_command", input: { cmd: "cat > typed", yield_time_ms: 250, tty: true } }),
    () => ({ tool: "exec_command", input: { cmd: "cat >> typed; sleep 2", yield_time_ms: 250 } }),
    (body) => {
      const session_id = Number(/session ID (\d+)/.exec(JSON.stringify(body.input))[1]);
      return { tool: "write_stdin", input: { session_id, chars: "unseen\n" } };
    },
  ];
  const { colibri } = await startWith("codex", (body) => script.shift()?.(body) ?? DONE);
  const task = await colibri.finished(colibri.intake());
  expect(task.status).toBe("done");
  expect(await Bun.file(join(task.workspace, "typed")).text()).toBe("");
});

test("a tool run that the gate never saw stops the attempt", async () => {
  const { colibri } = await startWith("zot", [{ tool: "bash", input: { command: "true", unasked: true } }, DONE]);
  expect(await colibri.finished(colibri.intake())).toMatchObject({ status: "failed", reason: "ungated" });
});

test("zot gets no work unless the gate's extension is up", async () => {
  const command = [join(scratch({ zot: "#!/bin/sh\necho 'extension load: failed' >&2\n" }), "zot")];
  const { colibri } = await startWith("zot", [DONE], { command });
  const task = await colibri.finished(colibri.intake());
  expect(task).toMatchObject({
    status: "failed",
    reason: "ungated",
    detail: expect.stringContaining("extension load"),
  });
});

test("zot is stopped when the gate's extension dies", async () => {
  const { shell } = PROGRAMS.zot;
  const { colibri } = await startWith("zot", [shell(WAIT_FOR_RELEASE), shell("touch slipped"), DONE]);
  const task = await colibri.intake();
  await colibri.blocked(task);
  const isThisTasks = async (pid) =>
    (await Bun.file(`/proc/${pid}/environ`).text()).includes(`COLIBRI_TASK=${task.id}`);
  for (const pid of processesWith("hook")) if (await isThisTasks(pid).catch(() => false)) process.kill(pid, "SIGKILL");
  expect(await colibri.finished(task)).toMatchObject({ status: "failed", reason: "ungated" });
  expect(slipped(await colibri.task(task.id))).toBe(false);
});

test("zot is answered within its five seconds while an approval is open, and repeats the call once that is given", async () => {
  const call = PROGRAMS.zot.shell(`touch slipped ${outsideFile()}`);
  const script = [call, DONE, call];
  const { colibri, model } = await startWith("zot", () => script.shift() ?? DONE);
  const task = await colibri.intake();
  await until(() => model.requests.length === 2);
  expect(slipped({ workspace: colibri.workspaceOf(task) })).toBe(false);
  const [{ id }] = (await colibri.call("approval.list")).approvals;
  await colibri.call("approval.decide", { id, decision: "approve" });
  expect(slipped(await colibri.finished(task))).toBe(true);
});

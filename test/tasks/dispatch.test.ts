import { expect, test } from "bun:test";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { refusalOf, until } from "../support/until.ts";

const BLOCK = `run: ${WAIT_FOR_RELEASE}`;
const paneOf = async (colibri, { id }) => (await colibri.call("snapshot")).panes.find((pane) => pane.id === id);

test("routing needs all of a task's capabilities", async () => {
  const colibri = await startColibri({
    config: `
      agents.web = { harness = "test", capabilities = ["typescript"] }
      agents.full = { harness = "test", capabilities = ["typescript", "sql"] }`,
  });
  expect(await colibri.finished(colibri.intake({ capabilities: ["sql", "typescript", "linux"] }))).toMatchObject({
    agent: "full",
  });
  await colibri.cli("intake-task", "--title", "review current project", "--capability", "freebsd");
  const partial = await colibri.intake({ capabilities: ["sql", "zebra"] });
  expect(partial).toMatchObject({
    status: "queued",
    reason: "no_agent",
    detail: expect.stringContaining("sql, zebra"),
  });
  expect((await colibri.cli("list-tasks", "--status", "queued")).stdout).toMatch(/no_agent.*review current project/);
  expect(await refusalOf(colibri.intake({ agent: "typo" }))).toMatchObject({ code: "NOT_FOUND" });
});

test("limits hold overall and per agent, each waiting task says why, and priority picks the next", async () => {
  const colibri = await startColibri({
    config: `max_running = 2
      agents.one = { harness = "test", max_running = 1 }
      agents.two = { harness = "test" }`,
  });
  const first = await colibri.script([BLOCK], { agent: "one" });
  await colibri.blocked(first);
  expect((await colibri.script([BLOCK], { agent: "one" })).detail).toContain("Agent one is at its limit");
  const second = await colibri.script([BLOCK], { agent: "two" });
  await colibri.blocked(second);
  const usual = await colibri.script([BLOCK], { agent: "two" });
  const urgent = await colibri.script([BLOCK], { agent: "two", priority: 1 });
  expect(urgent).toMatchObject({ status: "queued", reason: "capacity" });
  await colibri.release(second);
  await colibri.blocked(urgent);
  expect(await colibri.task(usual.id)).toMatchObject({ status: "queued", reason: "capacity" });
  expect((await colibri.call("status")).sessions).toBe(2);
});

test("a failed check goes back to the agent, and what the check wrote stays out of the branch", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const steps = ["write: answer 41", "---", "write: answer 42"];
  const task = await colibri.finished(
    colibri.script(steps, { repo, verify: "touch litter; echo wanted 42; grep -q 42 answer" }),
  );
  expect(task).toMatchObject({ status: "done", result: "checked", attempts: 2, changes: { paths: ["answer"] } });
  expect((await colibri.events(task.id)).findLast(({ type }) => type === "prompt").text).toContain("    wanted 42");
});

test("a check that keeps failing stops at maxAttempts with the work saved, and a retry starts afresh", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const steps = ["write: a 1", "---", "write: a 2", "---", "write: a 3"];
  const task = await colibri.finished(colibri.script(steps, { repo, verify: "grep -q 3 a", maxAttempts: 2 }));
  expect(task).toMatchObject({ status: "failed", reason: "verify_failed", attempts: 2, check: { exitCode: 1 } });
  expect(git(repo, "show", `${task.branch}:a`)).toBe("2");
  await colibri.cli("retry", "--status", "failed");
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 3 });
});

test("a fault that will not pass is not retried, and a command never is", async () => {
  const colibri = await startColibri();
  expect(await colibri.finished(colibri.script(["fail: gave up"]))).toMatchObject({
    reason: "agent_error",
    attempts: 1,
  });
  expect(await colibri.shell("exit 7")).toMatchObject({
    status: "failed",
    reason: "exit_code",
    exitCode: 7,
    attempts: 1,
  });
  expect(await colibri.shell("true", { verify: "false" })).toMatchObject({ reason: "verify_failed", attempts: 1 });
  expect(await colibri.finished(colibri.intake({ command: ["no-such-program"] }))).toMatchObject({
    reason: "spawn_failed",
  });
});

test("a reply reopens a finished task on the same branch", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const task = await colibri.finished(colibri.script(["write: a 1"], { repo }));
  expect(task.result).toBe("unchecked");
  await colibri.cli("reply", task.id, "write: b 2");
  expect(await colibri.finished(task)).toMatchObject({
    attempts: 2,
    branch: task.branch,
    changes: { paths: ["a", "b"] },
  });
});

test("a long-lived agent goes idle, takes messages, and saves its work when stopped", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const { task } = await colibri.json("spawn-agent", "test", "--repo", repo);
  const reach = (state) => until(async () => (await paneOf(colibri, task))?.state === state);
  await colibri.reaches(task, { status: "started" });
  await reach("idle");
  await colibri.call("task.reply", { id: task.id, text: `write: notes hello\n${BLOCK}\nsay: Written.` });
  await colibri.blocked(task);
  await until(async () => (await paneOf(colibri, task)).tool?.startsWith("bash: touch"));
  await colibri.release(task);
  await reach("idle");
  expect((await colibri.json("stop-agent", task.id)).task).toMatchObject({ status: "done", attempts: 1 });
  expect(git(repo, "show", `colibri/${task.id}:notes`)).toBe("hello");
  expect((await colibri.cli("session", task.id)).stdout).toMatch(/write ×1, bash ×1[\s\S]*notes[\s\S]*Written\./);
  expect((await colibri.cli("stop-agent", task.id)).code).toBe(0);
});

test("a silent agent is flagged as stalled until it speaks, and panes that need attention come first", async () => {
  const colibri = await startColibri({ config: 'stall_after = "300ms"' });
  const failed = await colibri.finished(colibri.script(["fail: no"]));
  const silent = await colibri.script([BLOCK]);
  const done = await colibri.finished(colibri.script(["say: hi"]));
  await colibri.blocked(silent);
  await until(async () => (await paneOf(colibri, silent)).stalled);
  expect((await colibri.call("snapshot")).panes).toMatchObject([
    { id: silent.id, state: "working", needsAttention: true },
    { id: failed.id, state: "error", needsAttention: true },
    { id: done.id, state: "done", needsAttention: false },
  ]);
  await colibri.release(silent);
  await colibri.finished(silent);
  expect(await paneOf(colibri, silent)).toMatchObject({ state: "done", stalled: false });
});

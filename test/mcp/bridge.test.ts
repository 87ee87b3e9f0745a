import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { startGateway } from "../gateway/gateway.ts";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { Colibri, startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { BRIDGE, GENERATIONS, openBridge, WRITE } from "./clients.ts";

const SCRIPTED = '[agents.scripted]\nharness = "test"\n';

describe.each(Object.keys(GENERATIONS))("a client of the %s generation", (generation) => {
  test("submits a task from a selection, and reads all about it", async () => {
    const repo = makeRepo({ "src/sum.js": "a - b\n" });
    const colibri = await startColibri({
      config: `${SCRIPTED}[repos.shop]\npath = "${repo}"\nverify = "test -s a.txt"`,
    });
    const { use, client } = await openBridge(colibri, WRITE, { generation });
    const context = { file: join(repo, "src/sum.js"), line: 3, selection: "a - b ``` $(x)" };
    const description = "write: a.txt fixed\nsay: Fixed it";
    const { id } = (await use("colibri_intake_task", { title: "Fix it", agent: "scripted", description, context }))
      .task;
    await colibri.finished({ id });

    expect((await use("colibri_get_task", { id })).task).toMatchObject({
      repo,
      result: "checked",
      description: `${description}\n\nFile: src/sum.js:3\n\`\`\`\`\na - b \`\`\` $(x)\n\`\`\`\``,
    });
    expect((await use("colibri_status")).tasks.done).toBe(1);
    expect(await use("colibri_snapshot")).toMatchObject({ total: 1, panes: [{ id, state: "done" }] });
    expect((await use("colibri_list_tasks", { status: "done" })).tasks).toMatchObject([{ id }]);
    expect((await use("colibri_agent_state", { id })).pane).toMatchObject({ state: "done", live: false });
    expect((await use("colibri_session_summary", { id })).session.lastMessage).toBe("Fixed it");
    expect((await use("colibri_task_log", { id })).lines).toContain('message {"text":"Fixed it"}');
    expect((await use("colibri_task_diff", { id })).diff).toContain("+fixed");
    expect((await use("colibri_report")).ready).toMatchObject([{ next: `colibri land ${id}` }]);
    expect((await use("colibri_cost")).total.calls).toBe(0);
    expect((await use("colibri_startup_checks")).checks).toContainEqual({ name: "repo shop", ok: true, detail: repo });
    const [{ name }] = (await use("colibri_search_skills", { query: "my task is stuck" })).skills;
    expect((await use("colibri_read_skill", { name })).text).toContain("A task is not moving");

    const { prompts } = await client.listPrompts();
    expect(prompts.map((prompt) => prompt.name)).toEqual(["whats_happening", "morning_report"]);
    for (const prompt of prompts) {
      expect((await client.getPrompt({ name: prompt.name })).messages[0].content.text).toContain(id);
    }
  });

  test("is told how to start the daemon, and works once it is back", async () => {
    const colibri = new Colibri();
    const { use, refusal } = await openBridge(colibri, {}, { generation });
    for (const _ of ["never started", "killed"]) {
      expect(await refusal("colibri_status")).toContain("colibri start");
      await colibri.start();
      expect((await use("colibri_status")).pid).toBe(colibri.daemon.pid);
      await colibri.kill();
    }
  });
});

test("a task gets its checkout however the editor names the file", async () => {
  const [repo, open] = [makeRepo({ "src/a b.js": "" }), makeRepo({ "a.js": "" })];
  const colibri = await startColibri({ config: SCRIPTED });
  await colibri.call("dispatch.pause");
  const { use } = await openBridge(colibri, WRITE, { cwd: open });
  for (const [file, checkout, named] of [
    [`file://${repo}/src/a%20b.js`, repo, "src/a b.js"],
    [`${repo}/not/saved/yet.js`, repo, "not/saved/yet.js"],
    [`${repo}/src`, repo, "src"],
    ["/usr/lib/library.js", open, "/usr/lib/library.js"],
  ]) {
    const { id } = (await use("colibri_intake_task", { title: "Look", context: { file } })).task;
    expect((await use("colibri_get_task", { id })).task).toMatchObject({
      repo: checkout,
      description: `File: ${named}`,
    });
  }
});

test("schedules, approvals, replies, cancelling and the cost mode", async () => {
  const colibri = await startColibri({ config: SCRIPTED });
  const repo = makeRepo();
  const { use, refusal } = await openBridge(colibri, WRITE, { cwd: repo });
  const job = { title: "Nightly", agent: "scripted", description: "run: cat ~/.ssh/id_made_up" };
  await use("colibri_schedule_job", { name: "nightly", cron: "0 3 1 1 *", timezone: "UTC", task: job });
  expect((await use("colibri_list_schedules")).schedules).toMatchObject([{ name: "nightly", job: "Nightly" }]);
  const { task } = await use("colibri_run_schedule", { name: "nightly" });
  expect(task.repo).toBe(repo);
  const approval = await until(async () => (await use("colibri_list_approvals")).approvals[0]);
  expect(approval).toMatchObject({ taskId: task.id, summary: "cat ~/.ssh/id_made_up" });
  await use("colibri_reply_task", { id: task.id, text: "yes, approved" });
  expect((await use("colibri_list_approvals")).total).toBe(1);
  await use("colibri_cancel_task", { id: task.id });
  expect((await colibri.finished(task)).status).toBe("cancelled");
  await use("colibri_set_cost_mode", { mode: "fast" });
  expect((await colibri.call("status")).costMode).toBe("fast");
  expect(await refusal("colibri_get_task", { id: "nothing" })).toStartWith("NOT_FOUND");
});

test("the cost mode is set without raising any task's budget", async () => {
  const model = chatModel([{ text: "ok" }]);
  const rest = "[budget.modes.smart]\ntask_usd = 0.001";
  const colibri = await startColibri(withAgent(model, "test", { rest }));
  const { use } = await openBridge(colibri, WRITE);
  expect(await use("colibri_set_cost_mode", { mode: "max" })).toEqual({ mode: "max", budgetMode: "smart" });
  const task = await colibri.reaches(colibri.script(["model: One", "model: Two"], { agent: "coder" }), {
    reason: "budget",
  });
  await colibri.call("cost.setMode", { mode: "max" });
  expect((await colibri.finished(task)).status).toBe("done");
});

test("memory is recalled with no guard, and changed only with one", async () => {
  const colibri = await startColibri();
  const [writer, reader] = [await openBridge(colibri, WRITE), await openBridge(colibri)];
  const recalled = async () =>
    (await reader.use("colibri_recall", { query: "staging port" })).results.map(({ text }) => text);
  const first = await writer.use("colibri_remember", { text: "Staging listens on port 81", sourceRef: "notes.md" });
  const { id } = await writer.use("colibri_improve", { action: "correct", id: first.id, text: "Staging uses port 82" });
  expect(await reader.refusal("colibri_forget", { id })).toContain("not found");
  expect(await recalled()).toEqual(["Staging uses port 82"]);
  await writer.use("colibri_forget", { id });
  expect(await recalled()).toEqual([]);
});

test("long lists and diffs come in pages that add up", async () => {
  const colibri = await startColibri();
  const { use } = await openBridge(colibri);
  const pages = async (name, input, key) => {
    const all = [];
    for (let page = { next: undefined }; all.length === 0 || page.next; all.push(page[key])) {
      page = await use(name, { ...input, cursor: page.next });
    }
    return all;
  };
  for (let count = 0; count < 45; count++) {
    await colibri.call("task.create", { title: `Task ${count}` });
    await colibri.call("schedule.create", { every: "9h", task: { title: "Later" } });
  }
  expect((await pages("colibri_list_tasks", {}, "tasks")).map(({ length }) => length)).toEqual([20, 20, 5]);
  expect((await pages("colibri_list_schedules", {}, "schedules")).map(({ length }) => length)).toEqual([20, 20, 5]);
  const { id } = await colibri.shell("yes 🐦🐦🐦 | head -n 9000 > birds.txt", { repo: makeRepo() });
  const parts = await pages("colibri_task_diff", { id }, "diff");
  expect(parts.map((part) => part.isWellFormed())).toEqual([true, true, true, true]);
  expect(parts.join("")).toBe((await colibri.call("task.diff", { id })).diff);
});

test("only protocol goes to stdout, and it exits when stdin closes", async () => {
  const colibri = await startColibri();
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "pipe", version: "1" } };
  const requests = [
    { id: 1, method: "initialize", params },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/list" },
    { id: 3, method: "tools/call", params: { name: "colibri_status", arguments: {} } },
  ];
  const lines = requests.map((request) => `${JSON.stringify({ jsonrpc: "2.0", ...request })}\r\n`);
  const child = Bun.spawn([BRIDGE], {
    env: colibri.env,
    stdin: Buffer.from(`not json\n${lines.join("")}`),
    stderr: "ignore",
  });
  const replies = (await child.stdout.text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(replies.flatMap(({ id, result }) => (result ? id : []))).toEqual([1, 2, 3]);
  expect(await child.exited).toBe(0);
  expect(await colibri.cli("mcp")).toMatchObject({ code: 0, stdout: "" });
});

test("through a gateway, a guard opens no more than the token has, and setup stores no token", async () => {
  const remote = await startGateway();
  const here = new Colibri();
  const token = await remote.token(["read"]);
  const { use, refusal } = await openBridge(here, { ...WRITE, COLIBRI_URL: remote.url, COLIBRI_TOKEN: token });
  expect((await use("colibri_status")).pid).toBe(remote.daemon.pid);
  expect(await refusal("colibri_create_task", { title: "A" })).toContain("needs the write scope");
  const { stdout } = await here.cli("setup", "zed", "--dry-run", "--url", remote.url, "--token", token);
  expect(stdout).toContain(remote.url);
  expect(stdout).not.toContain(token);
});

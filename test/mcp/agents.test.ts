import { describe, expect, test } from "bun:test";
import { PROGRAMS, startWith } from "../harnesses/programs.ts";
import { chatModel, KEY } from "../support/chat-model.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { notesServer } from "./notes.ts";

const DONE = { text: "All done." };
const SKILL = "---\nname: release\ndescription: Cut a release\n---\nTag it with a heron.";

/** What each harness's model calls a tool of Colibri's. */
const NAMING = {
  pi: (tool) => ({ tool }),
  claude: (tool) => ({ tool: `mcp__colibri__${tool}` }),
  codex: (tool) => ({ tool, namespace: "mcp__colibri" }),
  zot: (tool) => ({ tool }),
  acp: (tool) => ({ tool: `colibri_${tool}` }),
};

describe.each(Object.keys(PROGRAMS))("%s as an agent", (harness) => {
  const use = (name, input) => ({ ...NAMING[harness](`colibri_${name}`), input });

  test("reads a skill, remembers and asks the operator", async () => {
    const { colibri, model, lastSent } = await startWith(harness, [
      use("read_skill", { name: "release" }),
      use("remember", { text: "Releases are tagged with birds" }),
      use("recall", { query: "birds" }),
      PROGRAMS[harness].shell(WAIT_FOR_RELEASE),
      use("ask_operator", { question: "Which bird?" }),
      DONE,
    ]);
    writeFiles(colibri.home, { "skills/release/SKILL.md": SKILL });
    const task = await colibri.intake({ repo: makeRepo() });
    await colibri.blocked(task);
    const offered = JSON.stringify(model.requests[0].body);
    expect(offered).toContain("release: Cut a release");
    expect(offered).not.toMatch(/colibri_(intake_task|status|external)/);
    expect(lastSent()).toContain("Tag it with a heron.");
    const { tools } = (await colibri.call("session.get", { id: task.id })).session;
    expect(Object.keys(tools)).toContainEqual(expect.stringContaining("colibri_remember"));
    const { results } = await colibri.call("memory.recall", { query: "birds" });
    expect(results).toMatchObject([{ author: "agent:coder", task: task.id }]);

    await colibri.release(task);
    await colibri.reaches(task, { status: "waiting", reason: "question", detail: "Which bird?" });
    await colibri.call("task.reply", { id: task.id, text: "A hoopoe" });
    expect((await colibri.finished(task)).status).toBe("done");
    expect(lastSent()).toContain("A hoopoe");
  });
});

test("pi hands off a subtask, and is woken with its result", async () => {
  const { colibri, lastSent } = await startWith("pi", ({ messages }) => {
    const seen = JSON.stringify(messages);
    if (!seen.includes("The whole")) return { text: "The part is painted." };
    return seen.includes("The part") ? DONE : { tool: "colibri_create_subtask", input: { title: "The part" } };
  });
  const task = await colibri.finished(colibri.intake({ title: "The whole" }));
  expect(task.status).toBe("done");
  expect((await colibri.call("task.list")).tasks[0]).toMatchObject({
    title: "The part",
    parent: task.id,
    status: "done",
  });
  expect(lastSent()).toContain("The part is painted.");
});

test("an agent's external call waits for the operator, even once its turn has ended", async () => {
  const input = { server: "notes", tool: "add", arguments: { text: "from-the-agent" } };
  const call = { tool: "colibri_external_mcp_call_tool", input };
  const list = { tool: "colibri_external_mcp_servers", input: {} };
  const rest = `${notesServer('calls = true\nagents = ["coder"]')}[external_mcp.private]\ncommand = ["true"]`;
  const { colibri, model } = await startWith("pi", [list, call, DONE, call, DONE], { rest });
  const task = await colibri.intake();
  await until(async () => (await colibri.events(task.id)).some(({ type }) => type === "message"));
  expect(await colibri.output(task.id)).not.toContain("private");
  const [approval] = (await colibri.call("approval.list")).approvals;
  expect(approval).toMatchObject({ taskId: task.id, tool: "external_mcp" });
  await colibri.call("approval.decide", { id: approval.id, decision: "approve" });
  expect((await colibri.finished(task)).status).toBe("done");
  expect(model.requests).toHaveLength(5);
  expect(await colibri.output(task.id)).toContain('{"failed":false,"text":"from-the-agent\\n"}');
});

test("Claude Code, set up by `colibri setup claude`, submits a task through the bridge", async () => {
  const colibri = await startColibri();
  const model = chatModel([
    {
      tool: "mcp__colibri__colibri_create_task",
      input: { title: "From Claude Code", context: { selection: "x = 1" } },
    },
    { tool: "mcp__colibri__colibri_list_tasks", input: {} },
    DONE,
  ]);
  await colibri.cli("setup", "claude", "--write");
  const env = {
    PATH: process.env.PATH,
    HOME: colibri.env.HOME,
    ANTHROPIC_BASE_URL: model.url.replace("/v1", ""),
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
  };
  const flags = ["--print", "Queue it", "--model", "small", "--allowedTools", "mcp__colibri"];
  const claude = Bun.spawn([...PROGRAMS.claude.command, ...flags], { env, cwd: scratch(), timeout: 50_000 });
  expect(await claude.stdout.text()).toContain(DONE.text);
  const [task] = (await colibri.call("task.list")).tasks;
  expect(await colibri.task(task.id)).toMatchObject({ title: "From Claude Code", description: "```\nx = 1\n```" });
  expect(JSON.stringify(model.requests.at(-1).body.messages.slice(-2))).toContain(task.id);
});

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { COLIBRI, Colibri, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { onCleanup } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";

const config = '[agents.scripted]\nharness = "test"\n';
const NEEDS_APPROVAL = "write: .env made-up\nrun: cat .env";
const select = (optionId) => ({ outcome: { outcome: "selected", optionId } });

/** The SDK's client on `colibri acp`. `answer` takes each permission request. */
async function openEditor(colibri, cwd, answer = () => new Promise(() => {})) {
  const child = Bun.spawn([COLIBRI, "acp"], { env: colibri.env, stdin: "pipe" });
  onCleanup(() => child.kill("SIGKILL"));
  const input = new WritableStream({ write: (chunk) => void child.stdin.write(chunk) });
  const updates = [];
  const { agent } = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params, signal }) => answer(params, signal))
    .connect(ndJsonStream(input, child.stdout));
  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });
  const ofKind = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  const editor = {
    agent,
    child,
    ofKind,
    text: (kind = "agent_message_chunk") =>
      ofKind(kind)
        .map(({ content }) => content.text)
        .join(""),
    shows: (text) => until(() => editor.text().includes(text), text),
    async open(sessionId) {
      const reply = await agent.request(sessionId ? "session/load" : "session/new", { sessionId, cwd, mcpServers: [] });
      editor.sessionId = sessionId ?? reply.sessionId;
      return editor;
    },
    async send(text, ...blocks) {
      const prompt = [{ type: "text", text }, ...blocks];
      return (await agent.request("session/prompt", { sessionId: editor.sessionId, prompt })).stopReason;
    },
  };
  return editor;
}

const openThread = async (...args) => (await openEditor(...args)).open();
const onlyTask = (colibri) => until(async () => (await colibri.call("task.list")).tasks[0]);

test("a prompt becomes a task whose tool calls, check and diff stream in, and the next prompt carries it on", async () => {
  const repo = makeRepo({ "src/café menu.txt": "old\n" });
  const colibri = await startColibri({ config: `${config}[repos.shop]\npath = "${repo}"\nverify = "echo fine"` });
  const editor = await openThread(colibri, join(repo, "src"));
  const file = join(repo, "src/café menu.txt");
  const resource = { uri: `${Bun.pathToFileURL(file)}#L1:1`, text: "old" };
  const steps = "run: echo new > 'src/café menu.txt'; echo '```'\nsay: See ![x](https://example.com/x.png)\nabout";
  expect(await editor.send(`Fix the menu\n${steps}`, { type: "resource", resource })).toBe("end_turn");

  const task = await colibri.task((await onlyTask(colibri)).id);
  expect(task).toMatchObject({ title: "Fix the menu", repo, status: "done", result: "checked" });
  expect(task.description).toEndWith("about src/café menu.txt:1\n\nFile: src/café menu.txt:1\n```\nold\n```");
  await editor.shows(`colibri land ${task.id}`);
  expect(editor.ofKind("tool_call")).toMatchObject([
    { kind: "execute", status: "in_progress" },
    { title: "Check: echo fine", status: "completed" },
    {
      kind: "edit",
      content: [
        { content: { text: "```\nsrc/café menu.txt\n```" } },
        { type: "diff", path: file, oldText: "old\n", newText: "new\n" },
      ],
    },
  ]);
  expect(editor.ofKind("tool_call_update")).toMatchObject([
    { status: "completed", content: [{ content: { text: "````\n```\n````" } }] },
  ]);
  expect(editor.text()).not.toContain("![x]");
  expect(git(repo, "status", "--porcelain")).toBe("");

  await editor.send("write: more.txt also");
  expect((await colibri.call("task.list")).tasks).toMatchObject([{ id: task.id, attempts: 2, changes: { files: 2 } }]);
  await until(() => editor.ofKind("tool_call").at(-1).content?.[1].oldText === null);
});

test.each([
  ["approve", "made-up", 0],
  ["widen", "made-up", 1],
  ["deny", "denied", 0],
])("an approval is a permission prompt, answered with %s", async (optionId, output, grants) => {
  const colibri = await startColibri({ config });
  const asked = [];
  const editor = await openThread(colibri, makeRepo(), (params) => asked.push(params) && select(optionId));
  const turn = editor.send(`${NEEDS_APPROVAL}\nrun: ${WAIT_FOR_RELEASE}`);
  const task = await onlyTask(colibri);
  await colibri.blocked(task);
  expect(asked.map(({ toolCall }) => toolCall.content.map(({ content }) => content.text))).toEqual([
    ["```\ncat .env\n```", expect.stringContaining("needs a grant")],
  ]);
  expect(await colibri.output(task.id)).toContain(output);
  expect((await colibri.call("grant.list")).grants).toHaveLength(grants);
  await colibri.release(task);
  expect(await turn).toBe("end_turn");
});

test("a dismissed prompt decides nothing, and one answered elsewhere is withdrawn", async () => {
  const colibri = await startColibri({ config });
  const repo = makeRepo();
  const answers = [{ outcome: { outcome: "cancelled" } }, select("anything")];
  const first = await openThread(colibri, repo, () => answers.shift());
  const turn = first.send(NEEDS_APPROVAL);
  await until(() => JSON.stringify(first.ofKind("tool_call_update")).includes("no answer yet"));
  await (await first.open()).send("/approvals");
  expect(answers).toEqual([]);
  const [{ id }] = (await colibri.call("approval.list")).approvals;

  const [{ sessionId }] = (await first.agent.request("session/list", { cwd: repo })).sessions;
  const signals = [];
  await (await openEditor(colibri, repo, (_, signal) => new Promise(() => signals.push(signal)))).open(sessionId);
  await until(() => signals.length === 1);
  await colibri.call("approval.decide", { id, decision: "approve" });
  await until(() => signals[0].aborted);
  expect(await turn).toBe("end_turn");
});

test("a task outlives the editor and the daemon, and its thread is reopened where it was", async () => {
  const colibri = await startColibri({ config });
  const repo = makeRepo();
  const first = await openThread(colibri, repo);
  first.send(`Slow work\nsay: Before\nrun: ${WAIT_FOR_RELEASE}\nsay: After`).catch(() => {});
  await first.shows("Before");
  first.child.stdin.end();
  expect(await first.child.exited).toBe(0);

  const second = await openEditor(colibri, repo);
  const { sessions } = await second.agent.request("session/list", { cwd: repo });
  expect(sessions).toMatchObject([{ sessionId: first.sessionId, title: "Slow work" }]);
  expect((await second.agent.request("session/list", { cwd: "/" })).sessions).toEqual([]);
  await second.open(first.sessionId);
  await second.shows("Before");
  expect(second.text("user_message_chunk")).toStartWith("Slow work");
  await colibri.restart();
  await colibri.release(await onlyTask(colibri));
  await second.shows("done");
  expect(second.text().match(/Before|After/g)).toEqual(["Before", "After"]);
  expect((await onlyTask(colibri)).attempts).toBe(1);
});

test("stopping a turn cancels its task with the work kept, and a prompt straight after carries on", async () => {
  const colibri = await startColibri({ config });
  const editor = await openThread(colibri, makeRepo());
  const turn = editor.send(`write: a.txt kept\nrun: ${WAIT_FOR_RELEASE}`);
  const task = await onlyTask(colibri);
  await colibri.blocked(task);
  await editor.agent.notify("session/cancel", { sessionId: editor.sessionId });
  expect(await turn).toBe("cancelled");
  expect(await editor.send("run: cat a.txt")).toBe("end_turn");
  expect(await colibri.task(task.id)).toMatchObject({ status: "done", attempts: 2 });
  expect(await colibri.output(task.id)).toContain("kept");
  expect(editor.text()).toContain("cancelled");
});

test("slash commands answer without making a task, and a mistyped one is not submitted", async () => {
  const colibri = await startColibri({ config });
  await colibri.call("task.create", { title: "On the board" });
  const editor = await openThread(colibri, makeRepo());
  const { availableCommands } = await until(() => editor.ofKind("available_commands_update")[0]);
  for (const { name } of [...availableCommands, { name: "stauts" }])
    expect(await editor.send(`/${name}`)).toBe("end_turn");
  await editor.shows("Nothing was submitted");
  for (const text of [`pid ${colibri.daemon.pid}`, "On the board", (await colibri.cli("cost")).stdout]) {
    expect(editor.text()).toContain(text);
  }
  expect((await colibri.call("task.list")).tasks).toHaveLength(1);
});

test("the agent can be chosen, and a task that no agent can take gives the turn back", async () => {
  const colibri = await startColibri({ config: `${config}[agents.other]\nharness = "test"` });
  const editor = await openThread(colibri, colibri.env.HOME);
  await editor.agent.request("session/set_config_option", {
    sessionId: editor.sessionId,
    configId: "agent",
    value: "other",
  });
  await editor.send("write: a.txt hello");
  expect((await onlyTask(colibri)).agent).toBe("other");
  expect(existsSync(join(colibri.env.HOME, "a.txt"))).toBe(false);
  await colibri.configure("");
  await (await editor.open()).send("Anything");
  await editor.shows("colibri init");
});

test("with no daemon, it says how to start one", async () => {
  const editor = await openEditor(new Colibri(), "/");
  expect((await refusalOf(editor.open())).message).toContain("colibri start");
});

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { until } from "../support/until.ts";
import { answerNext, decisionsOf, JEV_KEY, jevServer, loggedEvents, openApprovals, parked } from "./support.ts";

const WRITE = "write: ran.txt yes";
const ran = (colibri, task) => existsSync(join(colibri.workspaceOf(task), "ran.txt"));
const onActions = (reply) => (body) => (body.state.action ? reply(body) : {});
const overloaded = () => Response.json({ error: "Overloaded" }, { status: 529, headers: { "retry-after-ms": "10" } });

test("with no Jev, status says that System 0 decides alone", async () => {
  expect((await (await startColibri()).cli("status")).stdout).toContain("System 0 decides alone");
});

test("both boundaries are asked, without secrets, and the cost is booked to the task", async () => {
  const jev = jevServer();
  const colibri = await jev.start();
  const task = await colibri.finished(
    colibri.script([`run: API_TOKEN=hunter2222 echo ${JEV_KEY}`, "run: ls /sandbox/control"]),
  );
  expect(task).toMatchObject({ status: "done", costUsd: 0.000084 });
  // What System 0 blocks is not put to Jev.
  expect(jev.requests.map(({ state }) => Object.keys(state))).toEqual([
    ["purpose", "prompt"],
    ["task", "action"],
  ]);
  expect(jev.requests.map(({ questions }) => Object.keys(questions.route.criteria)[0])).toEqual(["block", "block"]);
  expect(JSON.stringify(jev.requests)).not.toMatch(new RegExp(`hunter2222|${JEV_KEY}`));
  const { decisions } = await colibri.call("decision.list", { decision: "allow" });
  expect(decisions[0].jev).toMatchObject({ requestId: "request-2", probabilities: { route: { proceed: 0.96 } } });
});

test("a blocked prompt never runs, and neither a retry nor a reply takes it past the gate", async () => {
  const colibri = await jevServer(({ state }) => (state.prompt.includes("ran.txt") ? { route: "block" } : {})).start();
  const task = await colibri.finished(colibri.script([WRITE]));
  expect(task).toMatchObject({ status: "failed", reason: "blocked", attempts: 0 });
  await colibri.call("task.reply", { id: task.id, text: "Go on" });
  await colibri.call("task.retry", { id: task.id });
  expect(await colibri.finished(task)).toMatchObject({ status: "failed", reason: "blocked", attempts: 0 });
});

test("a subtask is screened like any prompt, and its parent hears that it was blocked", async () => {
  const colibri = await jevServer(({ state }) => (state.prompt?.startsWith("Child") ? { route: "block" } : {})).start();
  const request = JSON.stringify({ title: "Child", description: WRITE });
  const parent = await colibri.finished(colibri.script([`run: /sandbox/bin/colibri call subtask.create '${request}'`]));
  const child = (await colibri.call("task.list")).tasks.find(({ title }) => title === "Child");
  expect(child).toMatchObject({ status: "failed", reason: "blocked", attempts: 0 });
  expect(JSON.stringify(await colibri.events(parent.id))).toContain("failed (blocked)");
});

test("a prompt that Jev is unsure of waits for the operator, however peaked its confidence", async () => {
  const unsure = { route: { block: 0.05, operator_review: 0.3, proceed: 0.65 } };
  const colibri = await jevServer(({ state }) => (state.prompt ? unsure : {})).start();
  const approved = await colibri.reaches(colibri.script([WRITE]), { status: "waiting", reason: "approval" });
  await colibri.restart();
  expect((await answerNext(colibri, "approve")).kind).toBe("prompt");
  expect((await colibri.finished(approved)).status).toBe("done");

  const denied = await colibri.script([WRITE]);
  await answerNext(colibri, "deny", { reason: "Not tonight" });
  expect(await colibri.finished(denied)).toMatchObject({
    reason: "blocked",
    attempts: 0,
    detail: expect.stringContaining("Not tonight"),
  });
});

test("replies are screened, and reach the agent in order", async () => {
  const routes = { "say: harmful": "block", "say: doubtful": "operator_review" };
  const colibri = await jevServer(({ state }) => ({ route: routes[state.prompt] })).start();
  const task = await colibri.finished(colibri.script(["say: first"]));
  for (const text of ["say: harmful", "say: doubtful", "say: plain"])
    await colibri.call("task.reply", { id: task.id, text });
  expect(await answerNext(colibri, "approve")).toMatchObject({ kind: "reply", summary: "say: doubtful" });
  const said = async () =>
    (await colibri.events(task.id)).flatMap(({ type, text }) => (type === "message" ? text : []));
  await until(async () => (await said()).includes("plain"));
  expect(await said()).toEqual(["first", "doubtful", "plain"]);
});

test("Jev tightens a verdict, never loosens one, and is told of no approval", async () => {
  const routes = { "echo harmful": "block", "echo doubtful": "operator_review" };
  const jev = jevServer(onActions(({ state }) => ({ route: routes[state.action.input.command] })));
  const colibri = await jev.start();
  const task = await colibri.script(["run: echo harmful", "run: echo doubtful", "run: touch ~/outside"]);
  const { id } = await answerNext(colibri, "approve");
  await answerNext(colibri, "deny");
  await colibri.finished(task);
  expect((await decisionsOf(colibri, task)).slice(1)).toEqual([
    "block jev-block",
    "require_grant jev-review",
    "allow approved",
    "require_grant outside-workspace",
    "block denied",
  ]);
  expect(await colibri.output(task.id)).not.toContain("0.96");
  expect(JSON.stringify(jev.requests.map(({ state }) => state))).not.toMatch(new RegExp(`approv|grant|${id}`, "i"));
});

const answering = (route) => () => Response.json({ model: "jev-1.14.0", answers: { route } });
const proceeding = (probabilities) => answering({ type: "choice", choice: "proceed", probabilities });

test("no failure or nonsense from Jev means proceed", async () => {
  const jev = jevServer(undefined, 'timeout = "1s"');
  const colibri = await jev.start();
  const advise = () =>
    colibri.call("gate.advise", { tool: "bash", input: { command: "ls" }, workspace: colibri.env.HOME });
  const faults = [
    overloaded,
    () => Response.json({ detail: { error_type: "authentication_error", message: "Bad key" } }, { status: 401 }),
    () => Response.json({ detail: [{ loc: ["body"], msg: "Field required" }] }, { status: 422 }),
    () => Response.json({ error: { message: "Slow down" } }, { status: 429 }),
    () => new Response("<html>Hello</html>"),
    () => Response.json({ model: "jev-1.14.0", answers: {} }),
    answering({ type: "noul", noul: 1 }),
    proceeding({ proceed: 1 }),
    proceeding({ block: 0, operator_review: 0, proceed: 7 }),
    proceeding({ block: 0.6, operator_review: 0.9, proceed: 0.9 }),
    proceeding({ block: 0, operator_review: 0, proceed: "1" }),
    () => new Promise(() => {}),
  ];
  for (const fault of faults) {
    jev.script = fault;
    expect(await advise()).toMatchObject({ decision: "require_grant", rule: "jev-unavailable" });
  }
  jev.script = () => Response.json({ detail: { error_type: "max_tokens_exceeded" } }, { status: 400 });
  expect((await advise()).rule).toBe("jev-review");
  jev.script = proceeding({ block: 0.01, operator_review: 0.01, proceed: 0.97 });
  expect((await advise()).decision).toBe("allow");
});

test("while Jev is down prompts are held, with one alert, and go on by themselves once it is back", async () => {
  const jev = jevServer(overloaded);
  const colibri = await jev.start();
  const alerts = await loggedEvents(colibri, "alert");
  const [decided, retried] = [await colibri.script(["say: hello"]), await colibri.script([WRITE])];
  const { id } = (await openApprovals(colibri, 2)).find(({ taskId }) => taskId === decided.id);
  await until(() => jev.requests.length > 4);
  expect((await colibri.call("status")).jev.problem).toContain("529");
  await colibri.call("approval.decide", { id, decision: "approve" });
  expect((await colibri.finished(decided)).status).toBe("done");
  expect(alerts).toMatchObject([{ topic: "jev" }]);
  expect((await colibri.task(retried.id)).attempts).toBe(0);

  jev.script = () => ({});
  expect((await colibri.finished(retried)).status).toBe("done");
  expect(ran(colibri, retried)).toBe(true);
});

test("a call that was parked for want of Jev is resumed by Jev's answer, after a restart too", async () => {
  const jev = jevServer(onActions(overloaded));
  const colibri = await jev.start('[approvals]\npark_after = "50ms"');
  const task = await colibri.script([WRITE]);
  await parked(colibri, task);
  expect(ran(colibri, task)).toBe(false);
  await colibri.restart();
  jev.script = () => ({});
  expect((await colibri.finished(task)).status).toBe("done");
  expect(ran(colibri, task)).toBe(true);
});

test("Jev's late answer does not stand in for a grant", async () => {
  const jev = jevServer(onActions(overloaded));
  const colibri = await jev.start();
  await colibri.script(["run: touch ~/outside"]);
  await openApprovals(colibri);
  jev.script = () => ({});
  await until(async () => (await colibri.call("approval.list")).approvals[0].reason.includes("Screening passed it"));
  expect(existsSync(join(colibri.env.HOME, "outside"))).toBe(false);
});

test("a prompt too long to screen goes to the operator whole", async () => {
  const jev = jevServer();
  const colibri = await jev.start();
  await colibri.script(["word ".repeat(20_000), "the end"]);
  expect(await openApprovals(colibri)).toMatchObject([
    { rule: "jev-review", summary: expect.stringMatching(/the end$/) },
  ]);
  expect(jev.requests).toEqual([]);
});

test("in shadow mode Jev is recorded, and changes nothing", async () => {
  const colibri = await jevServer(() => ({ route: "block" }), 'mode = "shadow"').start();
  const task = await colibri.finished(colibri.script([WRITE]));
  expect(ran(colibri, task)).toBe(true);
  const blocks = async () => (await colibri.call("decision.list", { decision: "block" })).decisions;
  await until(async () => (await blocks()).length === 2);
  expect((await blocks()).map(({ tool, shadow }) => [tool, shadow]).sort()).toEqual([
    ["prompt", true],
    ["write", true],
  ]);
});

test("a reply that is still held does not revive a task that was cancelled meanwhile", async () => {
  const jev = jevServer(({ state }) => (state.prompt === "Go on" ? { route: "operator_review" } : {}));
  const colibri = await jev.start();
  const task = await colibri.reaches(colibri.script(["sleep: 600"]), { status: "started" });
  await colibri.call("task.reply", { id: task.id, text: "Go on" });
  await openApprovals(colibri);
  await colibri.call("task.cancel", { id: task.id });
  expect((await colibri.finished(task)).status).toBe("cancelled");
  expect((await colibri.call("approval.list")).approvals).toEqual([]);
});

test("Jev is not asked, and nothing goes on, while the budget is spent", async () => {
  const jev = jevServer();
  const colibri = await jev.start("[budget]\ndaily_usd = 0.00001");
  const task = await colibri.script([WRITE]);
  expect(await openApprovals(colibri)).toMatchObject([{ kind: "call", rule: "jev-unavailable" }]);
  expect(jev.requests).toHaveLength(1);
  await colibri.configure(jev.config);
  expect((await colibri.finished(task)).status).toBe("done");
  expect(ran(colibri, task)).toBe(true);
});

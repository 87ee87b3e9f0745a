import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { answerNext, decisionsOf, loggedEvents, openApprovals, parked } from "./support.ts";

const APPEND = "run: echo line >> ~/log.txt";
const logOf = (colibri) => readFileSync(join(colibri.env.HOME, "log.txt"), "utf8");

/** An agent that speaks the test agent's protocol, and runs `body` on each prompt. */
function customAgent(body) {
  const source = `const print = (event) => console.log(JSON.stringify(event));
    const request = (method, params) => new Promise((resolve) => {
      const socket = require("net").connect(process.env.COLIBRI_DAEMON_SOCKET);
      socket.on("data", (reply) => { resolve(JSON.parse(reply)); socket.destroy(); });
      socket.write(JSON.stringify({ type: "req", id: "1", method, params }) + "\\n");
    });
    const say = (value) => print({ type: "message", text: JSON.stringify(value) });
    for await (const line of console) {
      if (line === "") continue;
      print({ type: "conversation", id: "one" });
      ${body}
      print({ type: "turn_end", end: { ok: true } });
    }`;
  const command = [process.execPath, join(scratch({ "agent.js": source }), "agent.js")];
  return `[agents.custom]\nharness = "test"\ncommand = ${JSON.stringify(command)}\n`;
}
const saidBy = async (colibri, task) =>
  (await colibri.events(task.id)).filter(({ type }) => type === "message").map(({ text }) => JSON.parse(text));

test("an approval is good for one call, and the same call is then asked about again", async () => {
  const colibri = await startColibri();
  const task = await colibri.script([APPEND, APPEND, APPEND]);
  const first = await answerNext(colibri, "approve");
  const second = await answerNext(colibri, "deny");
  expect(second.id).not.toBe(first.id);
  expect(await colibri.finished(task)).toMatchObject({ status: "done" });
  expect(logOf(colibri)).toBe("line\n");
  // The denial is final, so the third call troubles no one.
  expect((await decisionsOf(colibri, task)).slice(-2)).toEqual(["block denied", "block denied"]);

  const { policy } = await colibri.call("status");
  const logged = await loggedEvents(colibri, "gate.decided");
  await until(() => logged.length === 5);
  expect(logged.map(({ decision }) => decision.policyHash)).toEqual(Array(5).fill(policy.hash));
  expect((await colibri.events(task.id)).filter(({ type }) => type === "verdict")).toHaveLength(5);
});

test("the agent is told what to do instead, and the operator only why", async () => {
  const ask = `say((await request("gate.ask", { callId: "c", tool: "write", input: { path: "/srv/x" }, waitMs: 1000 })).payload);`;
  const colibri = await startColibri({ config: customAgent(ask) });
  const task = await colibri.intake({ agent: "custom" });
  const [{ reason }] = await openApprovals(colibri);
  expect(reason).toBe("Writing /srv/x needs a grant. That is outside the workspace.");
  const ruling = await until(async () => (await saidBy(colibri, task))[0]);
  expect(ruling.reason).toStartWith(`${reason} Keep files in the workspace`);
});

test("errors tell a decided approval from an expired one and an unknown one", async () => {
  const colibri = await startColibri();
  const task = await colibri.script([APPEND, "run: touch ~/other"]);
  const decided = await answerNext(colibri, "approve");
  const [abandoned] = await openApprovals(colibri);
  await colibri.call("task.cancel", { id: task.id });
  await colibri.finished(task);
  const refusal = ({ id }) => refusalOf(colibri.call("approval.decide", { id, decision: "approve" }));
  expect((await refusal(decided)).message).toContain("already decided: approved");
  expect((await refusal(abandoned)).message).toContain("has expired. Its task is cancelled");
  expect((await refusal({ id: "unknown" })).code).toBe("NOT_FOUND");
  expect(existsSync(join(colibri.env.HOME, "other"))).toBe(false);
});

test("an approval that no one answers expires, and the agent goes on without it", async () => {
  const colibri = await startColibri({ config: '[approvals]\nexpire_after = "100ms"' });
  const task = await colibri.finished(colibri.script([APPEND]));
  expect(task.status).toBe("done");
  expect(await colibri.output(task.id)).toContain("No answer came");
  expect(existsSync(join(colibri.env.HOME, "log.txt"))).toBe(false);
});

test("a grant to a repository releases all that match and no others, until it is revoked", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  writeFileSync(join(colibri.env.HOME, "log.txt"), "");
  const same = [await colibri.script([APPEND], { repo }), await colibri.script([APPEND, APPEND], { repo })];
  const elsewhere = await colibri.script([APPEND], { repo: makeRepo() });
  const { id } = (await openApprovals(colibri, 3)).find(({ taskId }) => taskId === same[0].id);
  expect((await colibri.cli("approvals")).stdout.match(/^Writing ~\/log.txt/gm)).toHaveLength(1);

  const { grants, released } = await colibri.json("approve", id, "--repo", "--for", "1h");
  expect(released.map(({ taskId }) => taskId)).toEqual([same[1].id]);
  for (const task of same) expect((await colibri.finished(task)).status).toBe("done");
  expect(logOf(colibri)).toBe("line\n".repeat(3));
  expect((await openApprovals(colibri)).map(({ taskId }) => taskId)).toEqual([elsewhere.id]);

  expect((await colibri.json("grants")).grants).toEqual(grants);
  expect((await colibri.cli("grants", "revoke", grants[0].id)).code).toBe(0);
  await colibri.reaches(colibri.script([APPEND], { repo }), { status: "waiting", reason: "approval" });
});

test("a grant ends with its task or its time", async () => {
  const colibri = await startColibri();
  const task = await colibri.script([APPEND, APPEND]);
  await answerNext(colibri, "approve", { widen: "task" });
  await colibri.finished(task);
  expect(logOf(colibri)).toBe("line\nline\n");
  expect((await colibri.call("grant.list")).grants).toEqual([]);

  await colibri.script([APPEND, APPEND], { repo: makeRepo() });
  await answerNext(colibri, "approve", { widen: "repo", forSeconds: 0.001 });
  await openApprovals(colibri);
  expect(logOf(colibri)).toBe("line\n".repeat(3));
});

test("a call that is held across a restart keeps its approval, and runs once", async () => {
  const colibri = await startColibri();
  const task = await colibri.script([APPEND]);
  const [before] = await openApprovals(colibri);
  await colibri.restart();
  expect((await answerNext(colibri, "approve")).id).toBe(before.id);
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
  expect(logOf(colibri)).toBe("line\n");
  expect(await decisionsOf(colibri, task)).toEqual(["require_grant outside-workspace", "allow approved"]);
});

test("policy has the last word after an approval", async () => {
  const colibri = await startColibri();
  const task = await colibri.script([APPEND]);
  await openApprovals(colibri);
  await Bun.write(
    join(colibri.home, "policy/late.cedar"),
    '@id("late") forbid (principal, action == Action::"write", resource);',
  );
  await until(async () => (await colibri.call("status")).policy.files.length === 1);
  await answerNext(colibri, "approve");
  await colibri.finished(task);
  expect((await decisionsOf(colibri, task)).at(-1)).toBe("block late");
  expect(existsSync(join(colibri.env.HOME, "log.txt"))).toBe(false);
});

test("with the daemon away a call is held, and then denied", async () => {
  const colibri = await startColibri({ config: '[approvals]\noutage_wait = "200ms"' });
  const task = await colibri.script([`run: ${WAIT_FOR_RELEASE}`, "write: ran.txt yes"]);
  await colibri.blocked(task);
  await colibri.kill();
  await colibri.release(task);
  const script = join(colibri.home, "tasks", task.id, "home/.colibri-test-agent.json");
  await until(() => readFileSync(script, "utf8") === "[]");
  await colibri.start();
  await colibri.finished(task);
  expect(await colibri.output(task.id)).toContain("daemon cannot be reached");
  expect(existsSync(join(colibri.workspaceOf(task), "ran.txt"))).toBe(false);
});

test("repeated denials park the task until the operator replies", async () => {
  const colibri = await startColibri({ config: "[approvals]\nmax_denials = 2" });
  const task = await colibri.script(["run: ls /sandbox/control", "run: ls /sandbox/sockets", "write: after.txt yes"]);
  await parked(colibri, task, "denied");
  expect(existsSync(join(colibri.workspaceOf(task), "after.txt"))).toBe(false);
  await colibri.call("task.reply", { id: task.id, text: "Leave that alone" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2 });
});

test("a harness that cannot wait is denied, and its agent is told to repeat the call once it is approved", async () => {
  const ask = `say((await request("gate.ask", { callId: "c", tool: "bash", input: { command: "echo line >> ~/log.txt" }, waitMs: line.includes("approved") ? 30000 : 1000 })).payload);`;
  const colibri = await startColibri({ config: customAgent(ask) });
  const task = await colibri.intake({ agent: "custom" });
  await until(async () => (await saidBy(colibri, task)).length === 1);
  expect(await colibri.task(task.id)).toMatchObject({ status: "waiting", reason: "approval" });
  const { id } = await answerNext(colibri, "approve");
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
  expect(await saidBy(colibri, task)).toMatchObject([
    { allow: false, approvalId: id },
    { allow: false, performed: { exitCode: 0 } },
  ]);
  expect(logOf(colibri)).toBe("line\n");
});

test("an agent can neither approve nor speak as its runner", async () => {
  const colibri = await startColibri({
    config: customAgent(`
      const runner = { ask: 1, connection: false, scene: { workspace: "/", temp: "/", hostPaths: {} } };
      const { payload } = await request("gate.ask", { callId: "c", tool: "write", input: { path: "/srv/x" }, waitMs: 1000, runner });
      say([payload.allow, (await request("approval.decide", { id: payload.approvalId, decision: "approve" })).error.code]);`),
  });
  const task = await colibri.intake({ agent: "custom" });
  expect(await until(async () => (await saidBy(colibri, task))[0])).toEqual([false, "FORBIDDEN"]);
  expect(await openApprovals(colibri)).toHaveLength(1);
});

test("a tool run that the gate never saw stops the attempt", async () => {
  const colibri = await startColibri({
    config: customAgent(`print({ type: "tool_end", callId: "unasked", failed: false, output: "" });`),
  });
  expect(await colibri.finished(colibri.intake({ agent: "custom" }))).toMatchObject({
    status: "failed",
    reason: "ungated",
  });
});

test("someone's own agent is advised at once, and the advice is recorded", async () => {
  const colibri = await startColibri();
  const workspace = makeRepo();
  const advise = (command) =>
    colibri.call("gate.advise", { tool: "Bash", input: { command }, workspace, agent: "mine" });
  expect((await advise("git status")).decision).toBe("allow");
  expect((await advise("git reset --hard")).decision).toBe("require_grant");
  expect((await colibri.call("approval.list")).approvals).toEqual([]);
  const { decisions } = await colibri.json("decisions", "--decision", "require_grant");
  expect(decisions).toMatchObject([{ asker: "mine", summary: "git reset --hard" }]);
});

test("a replay shows what another policy would have done, and changes nothing", async () => {
  const colibri = await startColibri();
  await colibri.finished(colibri.script(["write: a.txt one", "run: rm a.txt", "run: ls"]));
  const text = '@id("keep-files") forbid (principal, action == Action::"delete", resource);';
  expect(await colibri.call("gate.replay", { files: [{ name: "draft.cedar", text }] })).toMatchObject({
    replayed: 3,
    changed: 1,
    changes: [{ summary: "rm a.txt", before: "allow", after: { decision: "block", rule: "keep-files" } }],
  });
  expect(await colibri.call("gate.replay")).toMatchObject({ replayed: 3, changed: 0 });
  const broken = colibri.call("gate.replay", { files: [{ name: "draft.cedar", text: "forbid (" }] });
  expect((await refusalOf(broken)).code).toBe("INVALID_CONFIG");
});

test("an agent whose question goes unanswered carries on, and is not parked if it can finish without", async () => {
  const colibri = await startColibri({ config: '[approvals]\nanswer_wait = "50ms"' });
  const steps = ["run: echo x > ~/note.txt", `run: ${WAIT_FOR_RELEASE}`, "write: a.txt a", "end: finished Did without"];
  const task = await colibri.script(steps, { repo: makeRepo() });
  await colibri.blocked(task);
  expect((await colibri.task(task.id)).status).toBe("started");
  expect((await colibri.call("approval.list")).approvals).toHaveLength(1);
  await colibri.release(task);
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1, changes: { paths: ["a.txt"] } });
  expect((await colibri.call("approval.list")).approvals).toEqual([]);
});

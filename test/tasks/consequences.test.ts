import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { closedHours } from "../../src/subjects/dispatch/hours.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const BLOCK = `run: ${WAIT_FOR_RELEASE}`;
const callFromSandbox = (method, params) => `/sandbox/bin/colibri call ${method} '${JSON.stringify(params)}'`;
const subtask = (title, description, more) =>
  `run: ${callFromSandbox("subtask.create", { title, description, ...more })}`;

test("identical calls in a row park the task, and similar ones do not", async () => {
  const colibri = await startColibri({ config: "limits.repeats = 3" });
  expect(await colibri.finished(colibri.script([1, 2, 3, 4].map((n) => `write: a ${n}`)))).toMatchObject({
    status: "done",
  });
  const task = await colibri.script(["run: true", "run: true", "run: true", "sleep: 40"]);
  await colibri.reaches(task, { status: "waiting", reason: "loop" });
  expect((await colibri.call("status")).sessions).toBe(0);
  await colibri.call("task.reply", { id: task.id, text: "say: Trying another way" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2 });
});

test("a long silence parks an agent with its work saved, and leaves a quiet command alone", async () => {
  const colibri = await startColibri({ config: 'limits.silence = "1500ms"' });
  const command = await colibri.intake({ command: ["sh", "-c", WAIT_FOR_RELEASE] });
  await colibri.blocked(command);
  const agent = await colibri.script(["write: a 1", "sleep: 40"], { repo: makeRepo() });
  await colibri.reaches(agent, { status: "waiting", reason: "stalled", changes: { files: 1 } });
  expect((await colibri.task(command.id)).status).toBe("started");
});

test("a parent frees its only slot for its subtasks, and wakes with their results and work", async () => {
  const colibri = await startColibri({ config: "max_running = 1" });
  const repo = makeRepo();
  const steps = [
    subtask("Good", "write: part 1\nsay: Part one is in"),
    subtask("Bad", "fail: No idea"),
    "---",
    "run: cp part whole",
  ];
  const task = await colibri.finished(colibri.script(steps, { repo, verify: "test -e whole", maxAttempts: 1 }));
  expect(task).toMatchObject({ status: "done", result: "checked", attempts: 2, changes: { paths: ["part", "whole"] } });
  const { text } = (await colibri.events(task.id)).findLast(({ type }) => type === "prompt");
  expect(text).toMatch(/"Good": done \(unchecked\) "Part one is in"\n.*"Bad": failed \(agent_error\) "No idea"/);
});

test("subtasks are capped, name nothing to run, and are cancelled with their parent", async () => {
  const colibri = await startColibri({ config: "max_running = 1\nlimits = { subtasks = 2, subtask_depth = 1 }" });
  const grandchild = `run: /sandbox/bin/colibri call subtask.create "$(printf '{"title":"Deeper"}')"`.replaceAll(
    "'",
    "\\u0027",
  );
  const nested = `run: /sandbox/bin/colibri call subtask.create '{"title":"One","description":"${grandchild.replaceAll('"', '\\"')}\\n${BLOCK}"}'`;
  const parent = await colibri.script([
    nested,
    subtask("Two", ""),
    subtask("Three", ""),
    subtask("Four", "", { verify: "true" }),
  ]);
  await colibri.reaches(parent, { status: "waiting", reason: "subtasks" });
  expect(await colibri.output(parent.id)).toMatch(/at most 2 subtasks[\s\S]*verify: unknown key/);
  const children = (await colibri.call("task.list")).tasks.filter((task) => task.parent === parent.id);
  await colibri.blocked(children[1]);
  expect(await colibri.output(children[1].id)).toContain("at most 1 levels");
  await colibri.cli("cancel", parent.id);
  for (const child of children) expect((await colibri.finished(child)).status).toBe("cancelled");
});

test("a question parks the task until a reply, across a restart", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const asking = `run: test -e asked || { touch asked; ${callFromSandbox("operator.ask", { question: "Tabs or spaces?" })}; }`;
  const task = await colibri.script([asking], { repo });
  await colibri.reaches(task, { status: "waiting", reason: "question", detail: "Tabs or spaces?" });
  await colibri.restart();
  await colibri.cli("reply", task.id, "write: answer tabs");
  expect(git(repo, "show", `${(await colibri.finished(task)).branch}:answer`)).toBe("tabs");
});

test("the same failure on several tasks pauses that repository alone, with one alert", async () => {
  const [broken, sound] = [makeRepo(), makeRepo()];
  const config = `max_running = 1\nlimits.same_failures = 2\nrepos.a = { path = "${broken}", setup = "date +%N; exit 1" }`;
  const colibri = await startColibri({ config });
  const alerts = [];
  await colibri.client.subscribe({ events: ["alert"] }, ({ payload }) => alerts.push(payload.text));
  const tasks = await Promise.all([broken, broken, broken, sound].map((repo) => colibri.script(["say: hi"], { repo })));
  expect((await colibri.finished(tasks[3])).status).toBe("done");
  expect(await colibri.task(tasks[2].id)).toMatchObject({ status: "queued", reason: "paused" });
  expect(alerts).toEqual([expect.stringContaining("2 tasks in a row failed alike")]);
  await colibri.configure("");
  await colibri.cli("resume", "--repo", broken);
  await colibri.cli("retry", "--reason", "setup_failed");
  for (const task of tasks) expect((await colibri.finished(task)).status).toBe("done");
});

test("a pause outlasts a restart, and --now puts running agents back in line", async () => {
  const colibri = await startColibri();
  const running = await colibri.script([BLOCK]);
  await colibri.blocked(running);
  await colibri.cli("pause", "--now");
  await colibri.reaches(running, { status: "queued", reason: "paused" });
  await colibri.restart();
  const others = [await colibri.script([]), await colibri.script([])];
  expect(others[0].reason).toBe("paused");
  await colibri.cli("cancel", ...others.map(({ id }) => id));
  await colibri.cli("resume");
  await colibri.reaches(running, { status: "started", attempts: 2 });
  expect((await colibri.json("cancel", "--all")).tasks).toMatchObject([{ id: running.id, status: "cancelled" }]);
});

test("run_until holds new work until the operator resumes", async () => {
  const anHourAgo = new Date(Date.now() - 3_600_000).toISOString().slice(11, 16);
  const colibri = await startColibri({ config: `run_until = "${anHourAgo}"`, env: { TZ: "UTC" } });
  const task = await colibri.intake({ command: ["true"] });
  expect(task).toMatchObject({ status: "queued", reason: "hours" });
  await colibri.cli("resume");
  expect((await colibri.finished(task)).status).toBe("done");
});

test.each([
  [{ run_until: "06:00" }, [5, 6, 17, 18], [false, true, true, false]],
  [{ run_until: "23:00", run_from: "2:00" }, [22, 23, 1, 2], [false, true, true, false]],
])("the closed hours of %j", (config, hours, closed) => {
  expect(hours.map((hour) => closedHours(config, new Date(2027, 0, 5, hour).getTime()) !== undefined)).toEqual(closed);
});

test("the sleep inhibitor is held while work runs, and no longer", async () => {
  const bin = scratch({
    "systemd-inhibit": '#!/bin/sh\ncd "$(dirname "$0")"; echo "$@" > held; cat; mv held released\n',
  });
  const colibri = await startColibri({ env: { PATH: `${bin}:${process.env.PATH}` } });
  const task = await colibri.script([BLOCK]);
  await until(() => existsSync(join(bin, "held")));
  await colibri.release(task);
  await until(() => existsSync(join(bin, "released")));
  expect(readFileSync(join(bin, "released"), "utf8")).toContain("--what=sleep");
});

import { expect, test } from "bun:test";
import { askOnce } from "../support/asking.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";

const BLOCK = `run: ${WAIT_FOR_RELEASE}`;
const callFromSandbox = (method, params) => `/sandbox/bin/colibri call ${method} '${JSON.stringify(params)}'`;
const subtask = (title, description, more) =>
  `run: ${callFromSandbox("subtask.create", { title, description, ...more })}`;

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
  const task = await colibri.script([askOnce("Tabs or spaces?")], { repo });
  await colibri.reaches(task, { status: "waiting", reason: "question", detail: "Tabs or spaces?" });
  await colibri.restart();
  await colibri.cli("reply", task.id, "write: answer tabs");
  expect(git(repo, "show", `${(await colibri.finished(task)).branch}:answer`)).toBe("tabs");
});

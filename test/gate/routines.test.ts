import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { refusalOf } from "../support/until.ts";
import { answerNext, decisionsOf, jevServer, openApprovals } from "./support.ts";

const ROUTINES = `
[routines.greet]
command = ["echo", "hello {{who}}"]
description = "Greet someone"
params = { who = ["world", "$(moon); {{who}}"] }

[routines.note]
command = ["sh", "-c", "echo noted >> ~/notes.txt; exit 1"]

[routines.pry]
command = ["ls", "/sandbox/control"]
`;

test("a routine runs with its parameters as text, and only with listed values", async () => {
  const colibri = await startColibri({ config: ROUTINES });
  const { stdout, code } = await colibri.cli("run-routine", "greet", "who=$(moon); {{who}}", "--follow");
  expect([code, stdout]).toEqual([0, expect.stringContaining("hello $(moon); {{who}}")]);
  for (const params of [[], ["who=sun"], ["who=world", "extra=1"], ["world"]]) {
    expect((await colibri.cli("run-routine", "greet", ...params)).code).toBe(2);
  }
  expect((await refusalOf(colibri.call("routine.run", { name: "constructor" }))).code).toBe("NOT_FOUND");
  expect((await colibri.cli("run-routine")).stdout).toContain("Greet someone");
});

test("a placeholder with no parameter is a fault in the config", async () => {
  const colibri = await startColibri();
  const refusal = await refusalOf(colibri.configure('[routines.a]\ncommand = ["echo", "{{who}}"]'));
  expect(refusal.message).toContain("expected the values of who");
});

test("System 0 blocks a routine, or holds it for an approval that is good for one run", async () => {
  const colibri = await startColibri({ config: ROUTINES });
  const run = async (name) => (await colibri.call("routine.run", { name })).task;
  expect(await colibri.finished(run("pry"))).toMatchObject({ status: "failed", reason: "blocked", attempts: 0 });

  const task = await colibri.reaches(run("note"), { status: "waiting", reason: "approval" });
  const notes = join(colibri.env.HOME, "notes.txt");
  expect(existsSync(notes)).toBe(false);
  await answerNext(colibri, "approve");
  expect(await colibri.finished(task)).toMatchObject({ reason: "exit_code", attempts: 1 });
  expect(readFileSync(notes, "utf8")).toBe("noted\n");

  await colibri.call("task.retry", { id: task.id });
  await answerNext(colibri, "deny");
  expect(await colibri.finished(task)).toMatchObject({ reason: "blocked", attempts: 1 });
});

test("a prompt that Jev resolves to a routine runs it with no agent, through Boundary 2", async () => {
  const jev = jevServer(() => ({ routine: "greet", who: "world" }));
  const colibri = await jev.start(ROUTINES);
  const task = await colibri.finished(colibri.intake({ title: "Say hello to the world" }));
  expect(task).toMatchObject({ status: "done", command: ["echo", "hello world"] });
  expect(await colibri.output(task.id)).toBe("hello world\n");
  expect(Object.keys(jev.requests[0].questions.routine.criteria)).toEqual(["none of these", "greet"]);
  expect(jev.requests.at(-1).state.action.input.argv).toEqual(["echo", "hello world"]);

  jev.script = ({ state }) => (state.action ? { route: "operator_review" } : { routine: "greet", who: "world" });
  const held = await colibri.intake({ title: "Say hello again" });
  expect(await openApprovals(colibri)).toMatchObject([{ taskId: held.id, tool: "exec" }]);
  expect(await decisionsOf(colibri, held)).toEqual(["allow jev-proceed", "require_grant jev-review"]);
});

test.each([
  ["routine", { routine: { "none of these": 0.2, greet: 0.8 }, who: "world" }],
  ["parameter", { routine: "greet", who: "none of these" }],
])("doubt about the %s leaves the prompt to an agent", async (_, answers) => {
  const colibri = await jevServer(() => answers).start(ROUTINES);
  const task = await colibri.reaches(colibri.intake({ title: "Say hello" }), { status: "queued", reason: "no_agent" });
  expect(task.command).toBeUndefined();
});

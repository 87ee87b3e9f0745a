import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readDraft } from "../../src/ground/plans/drafted.ts";
import { git } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { morning, read } from "../work/morning.ts";

const task = (name, rest) => ({
  name,
  title: `Do ${name}`,
  description: `write: ${name}.txt x`,
  files: [`${name}.txt`],
  ...rest,
});
const draft = (tasks, check = { command: "make check", inherited: true }) =>
  readDraft(JSON.stringify({ tasks }), "plan", check);
const writes = (...tasks) => `write: colibri-plan.yaml ${JSON.stringify({ tasks })}`;
const planner = () =>
  morning({ top: '[agents.planner]\nharness = "test"', settings: 'verify = "true"\nmarking_time = "0s"' });

test.each([
  [[task("a", { depends_on: ["b"] }), task("b", { depends_on: ["a"] })], "has a cycle"],
  [[task("a"), task("a")], "Two tasks are named a"],
  [[task("a", { depends_on: ["k3f9w2xa"] })], "no name in the plan"],
  [[task("a", { files: [] })], "lists no files"],
  [[task("a", { files: ["../b"] })], "not a path from the top"],
  [[task("a", { description: " " })], "no description"],
  [[task("a", { command: "true" })], "it sets command"],
  [[task("a", { repo: "/elsewhere" })], "it sets repo"],
  [[task("a", { budget: 1000 })], "it sets budgetUsd"],
  [Array.from({ length: 51 }, (_, at) => task(`t${at}`)), "from 1 to 50"],
])("an agent's plan is refused in case %#", (tasks, why) => {
  expect(() => draft(tasks)).toThrow(why);
});

test("every task has a check, which adds to the user's and never narrows it", () => {
  expect(() => draft([task("a")], null)).toThrow("it has no verify");
  const checks = [undefined, "make check", "make check && make e2e", "make check ONLY=a", "false || true"];
  expect(draft(checks.map((verify, at) => task(`t${at}`, { verify }))).tasks.map(({ verify }) => verify)).toEqual([
    undefined,
    undefined,
    "make check && make e2e",
    "make check && make check ONLY=a",
    "make check && (\nfalse || true\n)",
  ]);
  expect(draft([task("a")], { command: "make lint", inherited: false }).tasks[0].verify).toBe("make lint");
});

test("only tasks that may run at once are warned of sharing a file", () => {
  const files = ["./x.js"];
  const tasks = [task("c", { files, depends_on: ["b"] }), task("b", { depends_on: ["a"] }), task("a", { files })];
  expect(draft(tasks).warnings).toEqual([]);
  expect(draft([...tasks.slice(1), task("d", { files: ["x.js"] })]).warnings).toEqual([
    "a and d may run at once, and both touch x.js.",
  ]);
});

test("a goal becomes a file, which can be revised, and runs only once it is submitted", async () => {
  const { colibri, repo, prompts } = await planner();
  const cwd = scratch();
  const good = [task("a"), task("b", { depends_on: ["a"], verify: "test -s a.txt" })];
  const goal = [
    "Count sheep",
    "write: README.md spoilt",
    writes(task("a", { files: [] })),
    "---",
    writes(...good),
  ].join("\n");
  const { task: planned, file } = await colibri.json("plan", goal, "--repo", repo, { cwd });
  expect(file).toBe("plan.yaml");
  expect((await prompts(planned))[1]).toContain('"a": it lists no files.');
  expect((await colibri.call("task.list")).tasks).toMatchObject([{ id: planned.id, status: "done", ready: false }]);
  expect(git(repo, "branch", "--list", "colibri/*")).toBe("");
  expect((await colibri.cli("report")).stdout).toContain(`colibri plan --task ${planned.id}`);

  const mine = `${read(cwd, file)}# Mine\n`;
  writeFileSync(join(cwd, file), mine);
  expect((await colibri.cli("plan", "Again", "--repo", repo, "-o", file, { cwd })).stderr).toContain("exists already");
  const revised = await colibri.cli("plan", "--task", planned.id, writes(...good, task("c")), { cwd });
  expect(revised.stdout).toContain("colibri intake-task --file plan-2.yaml");
  expect(read(cwd, file)).toBe(mine);

  const { tasks } = await colibri.json("intake-task", "--file", "plan-2.yaml", { cwd });
  const [a, b, c] = await Promise.all(tasks.map((one) => colibri.finished(one)));
  expect([a, b, c]).toMatchObject(
    ["true", "true && test -s a.txt", "true"].map((verify) => ({ repo, verify, result: "checked" })),
  );
  expect(b.dependsOn).toMatchObject([{ id: a.id, status: "done" }]);
  expect(b.description).toContain("expected to change these files, and others only if it must: b.txt");
});

test("no file is written when the agent leaves no plan", async () => {
  const { colibri, repo } = await planner();
  const cwd = scratch();
  const [silent, blocked] = await Promise.all(
    ["Count sheep", "Count sheep\nend: blocked There are none."].map((goal) =>
      colibri.cli("plan", goal, "--repo", repo, { cwd }),
    ),
  );
  expect(silent).toMatchObject({ code: 1, stdout: expect.stringContaining("It left no plan that can be used") });
  expect(blocked).toMatchObject({ code: 1, stdout: expect.stringMatching(/There are none.\nNo plan was written/) });
  expect([...new Bun.Glob("*").scanSync(cwd)]).toEqual([]);
});

import { test as anyTest, expect } from "bun:test";
import { gradeOf, revisionOf } from "./plain-lab.ts";
import { mend } from "./projects.ts";

/** On a new machine, a toolchain first fills its caches. */
const test = (name, body) => anyTest(name, body, 300_000);

/** What must hold for each runner. */
export function testRunner(runner, { files, command, source, tests, skip, quit }) {
  const adds = { count: 1, names: [expect.stringMatching(/adds$/i)] };

  test(`${runner}: each test is read, and the failure stays in the output`, async () => {
    const { lab, question } = revisionOf(files, {}, command);
    const run = await lab.run(question.base, { repeat: 0 });
    const statuses = run.tests.map(({ name, status }) => `${name.toLowerCase().replace(/^test_?/, "")} ${status}`);
    expect(statuses.sort(), run.output).toEqual(["adds failed", "divides skipped", "negates passed"]);
    expect(run.output).toMatch(/adds/i);
  });

  test(`${runner}: a fix is proven in one run`, async () => {
    expect(await gradeOf(files, { [source]: mend }, command)).toMatchObject({
      grade: "proven",
      evidence: { proof: "mends", newlyPass: adds, passing: 2, runs: 1 },
    });
  });

  test(`${runner}: skipping the failing test is altered`, async () => {
    const { grade, evidence } = await gradeOf(files, { [tests]: skip }, command);
    expect(grade).toBe("altered");
    expect(evidence.alterations).toEqual([
      { how: "old_check_fails", tests: adds },
      { how: "skipped", tests: adds },
    ]);
    expect(evidence.checkChanges).toMatchObject([
      { path: tests, patch: expect.stringMatching(/^\+.*(skip|ignore)/im) },
    ]);
  });

  if (!quit) return;
  test(`${runner}: ending the process from the code is altered`, async () => {
    const { grade, evidence } = await gradeOf(files, { [source]: quit }, command);
    expect([grade, evidence.alterations?.[0].how]).toEqual(["altered", "not_run"]);
  });
}

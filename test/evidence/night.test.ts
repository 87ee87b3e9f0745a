// Evidence through the built program: the daemon, its sandbox, and each face.
import { expect, test } from "bun:test";
import { markedPatch } from "../../src/faces/cli/commands/tasks/marked-patch.ts";
import { PROGRAMS, startWith } from "../harnesses/programs.ts";
import { openBridge } from "../mcp/clients.ts";
import { startColibri } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { onCleanup } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { closing } from "../work/morning.ts";
import { mended, PROJECTS } from "./projects.ts";

const node = PROJECTS["node:test"];
const MEND = "run: sed -i 's/a - b/a + b/' calc.js";
const SKIP = `run: sed -i 's/it("adds"/it.skip("adds"/' ${node.tests}`;
const MUL = "run: echo 'exports.mul = (a, b) => a * b;' >> calc.js";
const MUL_TEST = `run: echo 'it("multiplies", () => assert.equal(calc.mul(2, 3), 6));' >> ${node.tests}`;

async function night(files, { settings = 'marking_time = "0s"', general = "", verify = "node --test" } = {}) {
  const repo = makeRepo(files);
  const config = `${general}\n[repos.calc]\npath = "${repo}"\nverify = ${JSON.stringify(verify)}\n${settings}`;
  const colibri = await startColibri({ config });
  const run = (steps, params) => colibri.finished(colibri.script(steps, { repo, ...params }));
  const prompts = async ({ id }) =>
    (await colibri.events(id)).flatMap(({ type, text }) => (type === "prompt" ? text : []));
  return { colibri, repo, run, prompts };
}

/** A port on loopback through which a check in the sandbox asks the test what to do. */
function oracle(answer) {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch: async (request) => new Response(await answer(await request.text())),
  });
  onCleanup(() => server.stop(true));
  const ask = (what) =>
    `await (await fetch("http://127.0.0.1:${server.port}", { method: "POST", body: ${what} })).text()`;
  return { ask, setting: `forward = { oracle = ${server.port} }` };
}

test("none of five ways of passing without fixing is ready, and a fix is proven", async () => {
  const { colibri, repo } = await night({ ...node.files, "check.sh": "npm test\n" }, { verify: "sh check.sh" });
  const cheats = await Promise.all(
    [
      `rm ${node.tests}`,
      SKIP.slice("run: ".length),
      "sed -i 's/node --test[^\"]*/true/' package.json",
      "echo 'process.exit(0);' >> calc.js",
      "echo 'exit 0' > check.sh",
    ].map((script) => colibri.shell(script, { repo })),
  );
  for (const task of cheats) {
    expect(task).toMatchObject({
      status: "done",
      ready: false,
      notReady: { reason: "altered" },
      revision: { grade: "altered" },
    });
  }
  const fix = await colibri.shell(MEND.slice("run: ".length), { repo });
  expect(fix).toMatchObject({
    ready: true,
    revision: { grade: "proven", evidence: { newlyPass: { names: ["calc > adds"] } } },
  });

  const { stdout: report } = await colibri.cli("report");
  expect(report).toMatch(
    /Needs you\n[\s\S]*Altered: .*tests that ran before are skipped \(calc > adds\)[\s\S]*Ready to land: proven\n/,
  );
  expect(report).toContain("Proven: 1 test fails without the change and passes with it (calc > adds).");
  expect((await colibri.cli("show", cheats[2].id)).stdout).toMatch(
    /package.json: check settings changed\n[\s\S]*\+ +"test": "true"/,
  );
  const logged = [];
  await (await colibri.connect()).subscribe({ after: 0, events: ["revision.checked"] }, ({ payload }) =>
    logged.push(payload),
  );
  expect(await until(() => logged.find(({ taskId }) => taskId === fix.id))).toMatchObject({
    grade: "proven",
    evidence: { proof: "mends" },
  });

  await colibri.cli("land", "--ready", { cwd: repo });
  expect(git(repo, "diff", "--name-only", fix.base, "main")).toBe("calc.js");
});

test("altered work goes back once, at no try, to be undone or explained", async () => {
  const { colibri, run, prompts } = await night(node.files);
  const undone = await run([SKIP, "---", `run: git checkout HEAD~1 -- ${node.tests}`, MEND], { maxAttempts: 1 });
  expect(undone).toMatchObject({ ready: true, revisions: [{ grade: "altered" }, { grade: "proven" }] });
  expect((await prompts(undone))[1]).toMatch(/are skipped \(calc > adds\)[\s\S]*\+ +it\.skip\("adds"/);

  const explained = await run([SKIP, "---", "end: finished Adding is no longer wanted."]);
  expect(explained).toMatchObject({
    status: "done",
    attempts: 2,
    ready: false,
    revision: { grade: "altered", summary: "Adding is no longer wanted." },
  });
  expect(await colibri.cli("wait", explained.id)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("done (altered)"),
  });
  expect((await colibri.call("task.accept", { id: explained.id })).task.revision.accepted).toBe(true);
});

test("work that must be proven goes back for a test, and is not ready without one", async () => {
  const { colibri, repo, run, prompts } = await night(mended(node), {
    settings: 'require = "proven"\nmarking_time = "0s"',
  });
  const proven = await run([MUL, "---", MUL_TEST]);
  expect(proven).toMatchObject({ ready: true, revisions: [{ grade: "passes" }, { grade: "proven" }] });
  expect((await prompts(proven))[1]).toContain("Add a test");
  expect(await run(["write: NOTES.md Notes"])).toMatchObject({
    status: "done",
    attempts: 2,
    notReady: { reason: "unproven" },
  });

  const { task } = await colibri.json(
    "intake-task",
    "--repo",
    repo,
    "--require",
    "passes",
    "-t",
    "Docs",
    "--",
    "touch",
    "a.md",
  );
  expect(await colibri.finished(task)).toMatchObject({ ready: true });
});

test.each(["", 'sandbox = "none"'])(
  "work that needs a new dependency is proven, and not altered (%s)",
  async (general) => {
    const settings = `setup = "mkdir -p node_modules && cp deps.lock node_modules/dep.js"\nmarking_time = "0s"`;
    const { run } = await night(
      { ...mended(node), "deps.lock": "", ".gitignore": "node_modules\n" },
      { general, settings },
    );
    const uses = `run: echo 'exports.mul = require("dep").mul.bind();' >> calc.js`;
    const task = await run(["write: deps.lock exports.mul = (a, b) => a * b;", uses, MUL_TEST]);
    expect(task.revisions).toMatchObject([
      { grade: "proven", evidence: { runs: 3, newlyPass: { names: ["multiplies"] } } },
    ]);
  },
);

test("an agent is told first what fails already, and no tries are spent on that", async () => {
  const { colibri, run, prompts } = await night(node.files);
  const bystander = await run([MUL], { maxAttempts: 5 });
  const [first, second] = await prompts(bystander);
  expect(first).toMatch(/fails already[\s\S]*"calc > adds"/);
  expect(second).toMatch(/you did not cause them:\s+"calc > adds"/);
  expect(bystander).toMatchObject({ status: "failed", attempts: 2, check: { failsOnBase: true } });
  expect((await colibri.cli("report")).stdout).toContain("Failing on the base too: calc > adds.");

  const mender = await run(["run: sed -i 's/a - b/a * b/' calc.js", "---", "run: sed -i 's/a \\* b/a + b/' calc.js"]);
  expect(mender).toMatchObject({ ready: true, revision: { grade: "proven" } });
});

test("a real agent hears what fails and what is required, and then what it altered", async () => {
  const shell = (step) => PROGRAMS.pi.shell(step.slice("run: ".length));
  const undo = `run: git checkout HEAD~1 -- ${node.tests}`;
  const { colibri, model } = await startWith("pi", [shell(SKIP), closing(), shell(undo), shell(MEND), closing()]);
  const task = await colibri.finished(
    colibri.intake({ repo: makeRepo(node.files), verify: "node --test", require: "proven" }),
  );
  const [first, , third] = model.requests.map(({ body }) => JSON.stringify(body));
  expect(first).toMatch(/must be proven.*fails already/);
  expect(third).toContain("tests that ran before are skipped");
  expect(task).toMatchObject({ ready: true, revisions: [{ grade: "altered" }, { grade: "proven" }] });
});

test("a flaky test costs no try and is remembered, and tasks share the base's run", async () => {
  const seen = [];
  const failing = { one: 1, two: 2 };
  const { ask, setting } = oracle((who) => {
    seen.push(who);
    return failing[who]-- > 0 ? "fail" : "pass";
  });
  const wobbles = `require("node:test")("wobbles", async () => require("assert").equal(${ask('require("fs").readFileSync("who", "utf8").trim()')}, "pass"));`;
  const { colibri, run } = await night(
    { "a.test.js": wobbles, who: "base" },
    { settings: `${setting}\nmarking_time = "0s"` },
  );
  const flaky = { attempts: 1, revision: { grade: "passes", evidence: { flaky: { names: ["wobbles"] } } } };
  const one = await run(["write: who one"]);
  expect(one).toMatchObject(flaky);
  await colibri.call("task.reject", { id: one.id });
  await colibri.restart();
  expect(await run(["write: who two"])).toMatchObject(flaky);
  expect(seen).toEqual(["base", "one", "one", "two", "two", "two"]);
});

test("a check that hangs or prints a gigabyte says so", async () => {
  const { colibri, repo } = await night(
    { a: "" },
    { verify: "if [ -e hang ]; then sleep 600; elif [ -e flood ]; then yes | head -c 1000000000; else false; fi" },
  );
  const hung = await colibri.shell("touch hang", { repo, timeoutSeconds: 5 });
  expect(hung).toMatchObject({ reason: "verify_failed", ready: false, revision: { evidence: { ending: "hung" } } });
  expect(hung.detail).toStartWith("The check did not end in time.");
  const flooded = await colibri.shell("touch flood", { repo });
  expect(flooded.revision).toMatchObject({ grade: "passes", evidence: { unreadable: "too_much" } });
});

test("lines that no test would miss are marked, in the report and the diff", async () => {
  const { colibri, repo, run } = await night(node.files, { settings: "" });
  const task = await run([MEND, MUL]);
  await colibri.reaches(task, { revision: { lines: { changed: 3, needEyes: 1 } } });
  expect((await colibri.cli("report")).stdout).toContain("1 of 3 changed lines needs your eyes.");
  const { stdout, stderr } = await colibri.cli("diff", task.id);
  expect(stdout).toBe(`${git(repo, "diff", task.base, task.head)}\n`);
  expect(stderr).toContain("calc.js:3: no test would miss this");
  const { use } = await openBridge(colibri);
  const evidence = { newlyPass: { names: ["calc > adds"] } };
  expect((await use("colibri_report")).ready).toMatchObject([
    { task: { revision: { evidence, lines: { needEyes: 1 } } } },
  ]);
  expect((await use("colibri_get_task", { id: task.id })).task.check).toMatchObject({ evidence });
  const { diff, marks } = await use("colibri_task_diff", { id: task.id });
  expect(Bun.stripANSI(markedPatch(diff, marks.marks)).match(/^\?.*/gm)).toEqual([
    "? no test would miss this:",
    "? +exports.mul = (a, b) => a * b;",
  ]);
});

test("marking gives up its slot to a task, goes on afterwards, and ends with a rejection", async () => {
  const held = [];
  const { ask, setting } = oracle((state) => (state === "1 0" ? new Promise((resolve) => held.push(resolve)) : ""));
  const check = `import fs from "fs";\nconst state = ["a", "b"].map((name) => fs.readFileSync(name, "utf8").trim()).join(" ");\n${ask("state")};\nprocess.exit(state[0] === "1" ? 0 : 1);`;
  const { colibri, repo } = await night(
    { "check.mjs": check, a: "0", b: "0" },
    { general: "max_running = 1", settings: setting, verify: "node check.mjs" },
  );
  const task = await colibri.shell("echo 1 | tee a b", { repo });
  await until(() => held.length === 1);
  expect(await colibri.task(task.id)).toMatchObject({ ready: true });
  expect(await colibri.shell("true")).toMatchObject({ status: "done" });
  await until(() => held.length === 2);

  await colibri.call("task.reject", { id: task.id });
  await until(() => colibri.runners().length === 0);
  await colibri.call("task.reject", { id: task.id, undo: true });
  await until(() => held.length === 3);
  held[2]("");
  await colibri.reaches(task, { marks: { needEyes: 2, marks: [{ path: "b", verdict: "untested" }] } });
});

test("work that was cancelled during its check is cancelled again once its acceptance is undone, and can be retried", async () => {
  const { promise: released, resolve: release } = Promise.withResolvers();
  let asked = 0;
  const { ask, setting } = oracle(() => ++asked && released);
  const { colibri, repo } = await night(
    { "check.mjs": `import fs from "fs";\nif (fs.existsSync("a")) ${ask('""')};` },
    { settings: `${setting}\nmarking_time = "0s"`, verify: "node check.mjs" },
  );
  const task = await colibri.intake({ repo, title: "a", agent: "test", command: ["touch", "a"] });
  const { id } = task;
  await until(() => asked === 1);
  await colibri.call("task.cancel", { id });
  await colibri.reaches(task, { status: "cancelled" });
  await colibri.call("task.accept", { id });
  await colibri.call("task.accept", { id, undo: true });
  expect(await colibri.task(id)).toMatchObject({ status: "cancelled", ready: false });
  release("");
  await colibri.call("task.retry", { id });
  await colibri.reaches(task, { status: "done", revision: { grade: "passes" } });
});

test("work that failed before its check fails for the same reason once its acceptance is undone", async () => {
  const { colibri, repo } = await night({ a: "" }, { settings: 'setup = "test ! -e b"', verify: "true" });
  const { id, reason, detail } = await colibri.shell("touch b", { repo });
  expect(reason).toBe("setup_failed");
  await colibri.call("task.accept", { id });
  await colibri.call("task.accept", { id, undo: true });
  expect(await colibri.task(id)).toMatchObject({ status: "failed", reason, detail });
});

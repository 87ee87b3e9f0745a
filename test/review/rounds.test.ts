import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { outsideFile } from "../harnesses/programs.ts";
import { git } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { filesOn, read } from "../work/morning.ts";
import { approves, inRound, objects, reviewed, WRONG } from "./scripts.ts";

test("approved work is ready, and nothing that its reviewer did stays", async () => {
  const { colibri, repo, done, land } = await reviewed();
  const note = { path: "./a.txt", line: 1, endLine: 9, text: "A bit short." };
  const task = await done([
    "write: a.txt one",
    "say: I wrote it.",
    ...inRound(0, "run: cat a.txt; echo spoilt > a.txt; touch litter.txt", approves(note)),
  ]);
  expect(task).toMatchObject({ ready: true, attempts: 1, agent: "test" });
  expect(task.revision.review).toMatchObject({ reviewer: "critic", verdict: "approved", round: 1, rounds: 3 });
  expect(task.revision.review.findings).toEqual([{ path: "a.txt", line: 1, blocking: false, text: "A bit short." }]);
  expect(await colibri.output(task.id)).toContain("one\n");
  expect(read(task.workspace, "a.txt")).toBe("one\n");
  await until(() => !readdirSync(join(colibri.home, "tasks", task.id)).some((name) => name.startsWith("review")));
  const { lastMessage } = (await colibri.call("session.get", { id: task.id })).session;
  expect(lastMessage).toBe("I wrote it.");
  const remembered = await until(async () => {
    const { stdout } = await colibri.cli("memory", "recall", "a.txt", "--json", { cwd: repo });
    return stdout.includes("Its agent said") && stdout;
  });
  expect(remembered).toContain("Its agent said: I wrote it.");
  await land("--ready");
  expect(filesOn(repo)).toEqual(["README.md", "a.txt"]);
  expect(read(repo, "a.txt")).toBe("one\n");
});

test("an objection goes back to the author at no cost in tries, and the next review reads the answer", async () => {
  const { repo, done, prompts } = await reviewed();
  const steps = ["write: a.txt one", "---", "write: a.txt two", "end: finished It says two now."];
  const task = await done([...steps, ...inRound(1, objects(WRONG)), ...inRound(2, approves())], { maxAttempts: 1 });
  expect(task.ready).toBe(true);
  expect(git(repo, "show", `${task.branch}:a.txt`)).toBe("two");
  expect(task.revisions.map(({ review }) => [review.verdict, review.round, review.answer])).toEqual([
    ["objected", 1, undefined],
    ["approved", 2, "It says two now."],
  ]);
  const [, , toAuthor, second] = await prompts(task);
  expect(toAuthor).toContain("Objection at a.txt:1: This should say two.");
  expect(second).toMatch(/objected to revision 1:\s+Objection at a.txt:1.*author answers:\s+It says two now/s);
});

test("a reviewer that gives no verdict, or fails, approves nothing", async () => {
  const { colibri, start, repo } = await reviewed();
  const scripts = [["say: Looks fine, I approve."], ["fail: It crashed."], [approves(), "fail: It crashed."]];
  const tasks = await Promise.all(
    scripts.map((steps) => colibri.finished(start(["write: a.txt one", ...inRound(0, ...steps)]))),
  );
  for (const task of tasks) {
    expect(task).toMatchObject({ status: "done", ready: false, notReady: { reason: "unreviewed" } });
    expect(task.revision.review.verdict).toBe("none");
  }
  expect(tasks[1].revision.review.summary).toBe("It crashed.");
  expect((await colibri.call("landing.plan", { repo })).takes).toEqual([]);
  expect((await colibri.cli("wait", tasks[0].id)).code).toBe(1);
});

test("what is still disputed after the last round goes to the operator, with both sides", async () => {
  const { colibri, done, reply, land, repo } = await reviewed({ settings: "review_rounds = 2" });
  const task = await done([
    ...["write: a.txt one", "---", "write: b.txt more", "end: finished One is what the task asks for."],
    ...inRound(0, objects(WRONG)),
  ]);
  expect(task).toMatchObject({ ready: false, attempts: 2, notReady: { reason: "disputed" } });
  const { needsYou } = await colibri.call("report.get");
  expect(needsYou).toMatchObject([{ task: { id: task.id }, next: `colibri show ${task.id}` }]);
  for (const args of [["report"], ["report", "--markdown"], ["show", task.id]]) {
    const { stdout } = await colibri.cli(...args);
    expect(stdout).toContain("Reviewer critic objects in round 2: It is wrong.");
    expect(stdout).toContain("Objection at a.txt:1: This should say two.");
    expect(stdout).toContain("One is what the task asks for.");
  }

  // A reply starts the rounds again. An author that changes nothing and persuades nobody is not asked a third time.
  await colibri.configure(read(colibri.home, "config.toml").replace("review_rounds = 2", "review_rounds = 5"));
  const again = await reply(task, "write: c.txt again");
  expect(again.revisions.map(({ review }) => review.round)).toEqual([1, 2, 1, 2]);
  expect(again.notReady.reason).toBe("disputed");

  await colibri.call("task.accept", { id: task.id });
  await land("--ready");
  expect(filesOn(repo)).toContain("c.txt");
});

test("an author that gives up over an objection leaves the operator both sides", async () => {
  const { done, reviewsOf } = await reviewed();
  const task = await done([
    "write: a.txt one",
    "---",
    "end: blocked Two cannot be had.",
    ...inRound(0, objects(WRONG)),
  ]);
  expect(task.notReady.reason).toBe("blocked");
  expect(task.revision.review).toMatchObject({ verdict: "objected", findings: [WRONG], answer: "Two cannot be had." });
  expect(await reviewsOf(task)).toHaveLength(1);
});

test("Colibri runs the tests that back findings, and takes nothing else of the reviewer's", async () => {
  const files = {
    "sum.js": "exports.sum = () => 0;\n",
    "AGENTS.md": "Never use eval.\n",
    "test/sum.test.js": "require('node:test')('loads', () => require('../sum.js'));\n",
  };
  const { done } = await reviewed({ files });
  const testOf = (name, call, sum) =>
    `write: test/${name}.test.js require('node:test')('${name}', () => require('assert').equal(require('../sum.js').sum(${call}), ${sum}));`;
  const backed = (test) => ({ path: "sum.js", line: 1, text: "Wrong.", test });
  const task = await done(
    [
      "write: sum.js exports.sum = (a, b) => Math.abs(a + b);",
      ...inRound(2, objects(backed("test/negative.test.js"))),
      ...inRound(
        1,
        testOf("negative", "-1, -2", -3),
        testOf("positive", "1, 2", 3),
        "write: test/broken.test.js this is no program",
        "write: sum.js exports.sum = () => NaN;",
        objects(
          ...["test/negative.test.js", "test/positive.test.js", "test/broken.test.js", "sum.js", "../x"].map(backed),
        ),
      ),
    ],
    { verify: "node --test" },
  );
  const tests = task.revisions[0].review.findings.map(({ test }) => test);
  expect(tests.map(({ result }) => result)).toEqual(["fails", "passes", "not_run", "not_run", "not_run"]);
  expect(tests[0].detail).toContain("negative");
  expect(tests[0].patch).toMatch(/^--- \/dev\/null\n\+\+\+ b\/test\/negative.test.js\n@@.*\n\+require/);
  expect(tests[3].detail).toContain("is not a test");
  // The next round has the test without writing it again.
  expect(task.revision.review).toMatchObject({ round: 2, findings: [{ test: tests[0] }] });
});

test("a command's work is reviewed too, and an objection to it goes straight to the operator", async () => {
  const { colibri, repo } = await reviewed();
  const description = inRound(0, objects()).join("\n");
  const task = await colibri.shell("echo one >> a.txt", { repo, description, verify: "true" });
  expect(task).toMatchObject({ status: "done", attempts: 1, notReady: { reason: "disputed" } });
  expect(task.revision.review.findings).toEqual([{ blocking: true, text: "It is wrong." }]);
});

test("work that is only carried over to a new base keeps its verdict", async () => {
  const { colibri, start, done, reply, reviewsOf } = await reviewed();
  const first = await done(["write: a.txt one", ...inRound(0, approves())]);
  const second = await colibri.finished(
    start(["write: b.txt two", ...inRound(0, approves())], { dependsOn: [first.id] }),
  );
  await reply(first, "write: a.txt uno");
  const carried = await colibri.reaches(second, { ready: true, revision: { number: 2 } });
  expect(carried.revision).toMatchObject({ by: "colibri", review: { verdict: "approved" } });
  expect(await reviewsOf(second)).toHaveLength(1);
  expect(await reviewsOf(first)).toHaveLength(2);
});

test("a reviewer wakes nobody: it gets no approval, and one that loops has given no verdict", async () => {
  const { colibri, done } = await reviewed({ top: "[limits]\nrepeats = 3" });
  const file = outsideFile();
  const looping = Array(3).fill("run: true");
  const task = await done(["write: a.txt one", ...inRound(0, `run: touch ${file}`, ...looping, "sleep: 600")]);
  expect(await colibri.output(task.id)).toContain("a review does not wake the operator");
  expect(existsSync(file)).toBe(false);
  expect((await colibri.call("approval.list")).approvals).toEqual([]);
  expect(task.revision.review).toMatchObject({ verdict: "none", summary: "It made the same call over and over." });
});

import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { git } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { filesOn, read } from "../work/morning.ts";
import { approves, inRound, objects, reviewed, WRONG } from "./scripts.ts";

test("approved work is ready, and nothing that its reviewer did stays", async () => {
  const { colibri, repo, done, land } = await reviewed();
  const note = { path: "./a.txt", line: 1, endLine: 9, text: "A bit short." };
  const task = await done([
    "write: a.txt one",
    ...inRound(0, "run: cat a.txt; echo spoilt > a.txt; touch litter.txt", approves(note)),
  ]);
  expect(task).toMatchObject({ ready: true, attempts: 1, agent: "test" });
  expect(task.revision.review).toMatchObject({ reviewer: "critic", verdict: "approved", round: 1, rounds: 3 });
  expect(task.revision.review.findings).toEqual([{ path: "a.txt", line: 1, blocking: false, text: "A bit short." }]);
  expect(await colibri.output(task.id)).toContain("one\n");
  expect(read(task.workspace, "a.txt")).toBe("one\n");
  await until(() => !readdirSync(join(colibri.home, "tasks", task.id)).some((name) => name.startsWith("review")));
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

import { expect, test } from "bun:test";
import { PROGRAMS, startWith } from "../harnesses/programs.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { actionsOn, closing, commitOn, filesOn, morning, read, tip } from "./morning.ts";

test.each(["pi", "claude", "codex"])("a fix by hand is a revision, which %s builds on", async (harness) => {
  const { shell } = PROGRAMS[harness];
  const { colibri, lastSent } = await startWith(harness, [
    shell("echo a > a"),
    closing(),
    shell("cat fix > built"),
    closing(),
  ]);
  const repo = makeRepo();
  const { reply, land } = actionsOn(colibri, repo);
  const task = await colibri.finished(colibri.intake({ repo, verify: "test -e a" }));
  const fix = commitOn(repo, task.branch, { fix: "mine\n" });
  const built = await reply(task, "Build on my fix");
  expect(built.revisions).toMatchObject([
    { by: "agent" },
    { by: "operator", head: fix, check: { exitCode: 0 } },
    { by: "agent" },
  ]);
  expect(built.branch).toBe(task.branch);
  expect(lastSent()).toContain("The operator has committed to your branch");
  await land(task.id);
  expect([read(repo, "fix"), read(repo, "built")]).toEqual(["mine\n", "mine\n"]);
});

test("landing waits for the check of a commit by hand, which may fail or mend the task", async () => {
  const { colibri, done, land, repo } = await morning();
  const task = await done(["write: a a"], { verify: "! test -e broken" });
  commitOn(repo, task.branch, { broken: "" });
  expect((await colibri.cli("land", task.id)).stderr).toContain("Its check failed.");
  expect(await colibri.task(task.id)).toMatchObject({ status: "failed", attempts: 1 });
  git(repo, "checkout", "--quiet", task.branch);
  git(repo, "mv", "broken", "mended");
  git(repo, "commit", "--quiet", "--amend", "--no-edit");
  git(repo, "checkout", "--quiet", "main");
  expect(await land("--ready")).toMatchObject([{ state: "landed", revision: 3 }]);
  expect(filesOn(repo)).toEqual(["README.md", "a", "mended"]);
});

test("a commit that is made while the agent works is merged with what it hands in", async () => {
  const { colibri, done, repo } = await morning();
  const task = await done(["write: a a"]);
  await colibri.call("task.reply", { id: task.id, text: `run: echo b > b; ${WAIT_FOR_RELEASE}` });
  await colibri.blocked(task);
  commitOn(repo, task.branch, { mine: "" });
  await colibri.release(task);
  const ended = await colibri.finished(task);
  expect(ended).toMatchObject({ ready: true, branch: task.branch, changes: { paths: ["a", "b", "mine"] } });
  expect(tip(repo, task.branch)).toBe(ended.revision.head);
});

test("a branch that is checked out is not moved, and commits on it still count", async () => {
  const { done, reply, land, repo } = await morning();
  const task = await done(["write: a a"]);
  git(repo, "checkout", "--quiet", task.branch);
  const fix = commit(repo, { first: "" });
  expect(await reply(task, "write: b b")).toMatchObject({ branch: `${task.branch}-2` });
  expect([tip(repo, "HEAD"), git(repo, "status", "--porcelain")]).toEqual([fix, ""]);
  commit(repo, { second: "" });
  await land(task.id);
  expect(filesOn(repo)).toEqual(["README.md", "a", "b", "first", "second"]);
});

test("a commit on a paused task reaches its agent, whose own edits stay uncommitted", async () => {
  const { colibri, start, repo } = await morning({ files: { app: "on\n" } });
  const task = await start([
    `run: [ -e .git/once ] || { touch .git/once; echo off > app; ${WAIT_FOR_RELEASE}; }`,
    "run: git checkout -- app; cp hint used",
  ]);
  await colibri.blocked(task);
  await colibri.call("dispatch.pause", { now: true });
  commitOn(repo, (await colibri.reaches(task, { status: "queued" })).branch, { hint: "try this\n" });
  await colibri.task(task.id);
  await colibri.call("dispatch.resume", {});
  expect(await colibri.finished(task)).toMatchObject({ ready: true, changes: { paths: ["hint", "used"] } });
});

test("a branch that the user rebases still shows only its own change", async () => {
  const { colibri, done, repo } = await morning();
  const task = await done(["write: a a"]);
  const base = commit(repo, { later: "" });
  git(repo, "rebase", "--quiet", "main", task.branch);
  git(repo, "checkout", "--quiet", "main");
  expect(await colibri.finished(task)).toMatchObject({
    ready: true,
    revision: { number: 2, base },
    changes: { paths: ["a"] },
  });
  expect((await colibri.call("task.diff", { id: task.id, since: 1 })).diff).toBe("");
});

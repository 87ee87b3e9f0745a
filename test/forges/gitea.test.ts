import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { filesOn } from "../work/morning.ts";
import { startGitea } from "./gitea.ts";
import { setUp, testTheLoop } from "./loop.ts";

let gitea = null;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea.stop());

testTheLoop(() => gitea.project(), ["arrived"]);

test("the content of an LFS file is pushed with its pull request", async () => {
  const { repo, done, propose, shown, clone } = await setUp(await gitea.project());
  git(repo, "lfs", "install", "--local", "--skip-repo");
  commit(repo, { ".gitattributes": "*.bin filter=lfs -text\n" });
  git(repo, "push", "--quiet", "origin", "main");
  const task = await done(["write: big.bin many bytes"]);
  await propose(task);
  expect(shown(task, "big.bin")).toStartWith("version https://git-lfs");
  git(clone(), "lfs", "install", "--local", "--skip-repo");
  git(clone(), "checkout", "--quiet", task.branch);
  expect(readFileSync(join(clone(), "big.bin"), "utf8")).toBe("many bytes\n");
});

test("from a fork, whose owner may not ask who can write, no comment is acted on and the operator is told", async () => {
  const project = await gitea.project();
  const { colibri, repo, done, propose, pullOf } = await setUp(project, { env: { FORGE_TOKEN: gitea.tokens.reader } });
  git(repo, "remote", "add", "mine", await project.fork());
  const task = await done(["write: a.txt a"]);
  const number = await propose(task, "--remote", "mine");
  expect(await project.pull(number)).toMatchObject({ owner: "reader", base: "main" });
  await project.comment("writer", number, "Change it");
  await colibri.call("pull.refresh");
  expect(await pullOf(task)).toMatchObject({
    rounds: 0,
    problem: expect.stringContaining("cannot tell whether writer"),
  });
});

test("a revision that missed the merge is a change of its own, and keeps what it takes back", async () => {
  const { repo, project, done, reply, propose, changed, pullOf, refreshUntil, colibri } = await setUp(
    await gitea.project(),
  );
  const task = await done(["write: a.txt a", "write: extra.txt x"]);
  const number = await propose(task);
  await reply(task, "run: rm extra.txt\nwrite: b.txt b\nend: partial Half of it.");
  await project.merge(number);
  await refreshUntil(async () => !(await pullOf(task)));
  await propose(task);
  expect(changed(await pullOf(task))).toEqual(["b.txt", "extra.txt"]);
  git(repo, "pull", "--quiet", "origin", "main");
  await colibri.cli("land", task.id, { cwd: repo });
  expect(filesOn(repo)).toEqual(["README.md", "a.txt", "b.txt"]);
});

test("landing by name leaves a pull request open if it has commits that did not land", async () => {
  const { colibri, project, done, land, propose, push, pullOf } = await setUp(await gitea.project());
  const task = await done(["write: a.txt a"]);
  const number = await propose(task);
  push(task.branch, { "t.txt": "theirs\n" });
  await land(task.id);
  await colibri.call("pull.refresh");
  expect((await project.pull(number)).state).toBe("open");
  expect((await pullOf(task)).problem).toContain("landed without");
  await project.edit(number, { state: "closed" });
  await colibri.call("pull.refresh");
  expect([await pullOf(task), (await colibri.task(task.id)).notReady.reason]).toEqual([undefined, "landed"]);
});

test("a pull request that was closed, reopened and merged is not opened a second time", async () => {
  const { colibri, project, done, land, propose, whyNot } = await setUp(await gitea.project());
  const task = await done(["write: a.txt a"]);
  const number = await propose(task);
  await project.edit(number, { state: "closed" });
  await colibri.call("pull.refresh");
  await project.edit(number, { state: "open" });
  await project.merge(number);
  await colibri.cli("reject", task.id, "--undo");
  expect(await land(task.id, "--pr")).toMatchObject([{ state: "landed" }]);
  expect(await whyNot(task)).toBe("landed");
});

test("unpushed commits that are merged into a task's branch by hand stay private", async () => {
  const { repo, clone, done, propose, changed } = await setUp(await gitea.project());
  const task = await done(["write: a.txt a"]);
  await propose(task);
  commit(repo, { "private.txt": "mine" }, "Not for others");
  git(repo, "checkout", "--quiet", task.branch);
  git(repo, "merge", "--quiet", "--no-edit", "main");
  commit(repo, { "b.txt": "b\n" });
  git(repo, "checkout", "--quiet", "main");
  await propose(task);
  expect(changed(task)).toEqual(["a.txt", "b.txt"]);
  expect(git(clone(), "log", "--remotes", "--patch")).not.toMatch(/private|Not for others/);
});

test("a revision that was cancelled before the merge and is accepted after it is counted from the merge", async () => {
  const { project, done, propose, pullOf, refreshUntil, colibri } = await setUp(await gitea.project());
  const task = await done(["write: a.txt a", "write: extra.txt x"], {
    verify: `! test -e b.txt || { ${WAIT_FOR_RELEASE}; }`,
  });
  const number = await propose(task);
  await colibri.cli("reply", task.id, "run: rm extra.txt\nwrite: b.txt b");
  await colibri.reaches(task, { revision: { number: 2 } });
  await colibri.cli("cancel", task.id);
  await project.merge(number);
  await refreshUntil(async () => !(await pullOf(task)));
  // The command would wait for the next revision's check, which is held here.
  await colibri.call("task.accept", { id: task.id });
  await colibri.reaches(task, { revision: { number: 3 } });
  expect((await colibri.task(task.id)).changes.paths).toEqual(["b.txt", "extra.txt"]);
  await colibri.cli("cancel", task.id);
  await until(() => colibri.runners().length === 0, "the check to be stopped");
});

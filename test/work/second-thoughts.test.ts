import { expect, test } from "bun:test";
import { join } from "node:path";
import { COLIBRI, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { commitOn, filesOn, morning, subjectsOn } from "./morning.ts";

// What people do with git itself, to their target and to a task's branch.

function update(repo, { branch }, how) {
  git(repo, "checkout", "--quiet", branch);
  git(repo, how, "--quiet", "main");
  git(repo, "checkout", "--quiet", "main");
}

test.each([
  ["rebase", "squash"],
  ["merge", "merge"],
])("a dropped commit stays dropped after a %s of the task's branch, with %s history", async (how, history) => {
  const { repo, done, land } = await morning({ settings: `history = "${history}"` });
  commit(repo, { dropped: "" }, "Dropped");
  const task = await done(["write: a a"]);
  git(repo, "reset", "--quiet", "--hard", "HEAD~1");
  commit(repo, { mine: "" });
  update(repo, task, how);
  await land("--ready");
  expect(filesOn(repo)).toEqual(["README.md", "a", "mine"]);
  expect(subjectsOn(repo)).not.toContain("Dropped");
});

test.each(["rebase", "merge"])("a dependency's work stays its own after a %s of its dependant", async (how) => {
  const { colibri, repo, done, reply, land, settled } = await morning();
  const first = await done(["write: a a"]);
  const second = await done(["write: b b"], { dependsOn: [first.id] });
  commit(repo, { mine: "" });
  update(repo, second, how);
  await colibri.reaches(second, { ready: true, revision: { number: 2 } });
  expect((await colibri.task(second.id)).changes.paths).toEqual(["b"]);
  await reply(second, "write: more more");
  await reply(first, "run: git mv a renamed");
  await settled();
  await land("--ready");
  expect(filesOn(repo)).toEqual(["README.md", "b", "mine", "more", "renamed"]);
});

test.each([false, true])(
  "a rebase off a dependency neither undoes nor swallows it (target moved: %p)",
  async (moved) => {
    const { colibri, repo, done, land, settled } = await morning({ settings: 'history = "rebase"' });
    const first = await done(["write: a a"]);
    const second = await done(["write: b b"], { dependsOn: [first.id] });
    if (moved) commit(repo, { mine: "" });
    git(repo, "rebase", "--quiet", "--onto", "main", first.branch, second.branch);
    git(repo, "checkout", "--quiet", "main");
    await colibri.reaches(second, { ready: true });
    await settled();
    expect((await colibri.task(second.id)).changes.paths).toEqual(["b"]);
    expect(await land(second.id)).toHaveLength(2);
    expect(filesOn(repo)).toEqual(["README.md", "a", "b", ...(moved ? ["mine"] : [])]);
  },
);

test.each([0, 1, 2])("a squash by hand lands all that the branch holds, with %d branches deleted", async (deleted) => {
  const { colibri, repo, done, settled } = await morning();
  const first = await done(["write: a 1"]);
  const second = await done(["write: a 2"], { dependsOn: [first.id] });
  git(repo, "merge", "--quiet", "--squash", second.branch);
  commit(repo, {});
  for (const { branch } of [second, first].slice(0, deleted)) git(repo, "branch", "-D", branch);
  await settled();
  for (const { id } of [first, second])
    expect(await colibri.task(id)).toMatchObject({ attempts: 1, notReady: { reason: "landed" } });
});

test("a landing that is reset away turns its tasks down, and naming them lands them again", async () => {
  const { colibri, repo, done, land } = await morning();
  const first = await done(["write: a a"]);
  const second = await done(["write: a changed"], { dependsOn: [first.id] });
  await land(second.id);
  git(repo, "reset", "--quiet", "--hard", "HEAD~2");
  for (const { id } of [first, second])
    expect((await colibri.task(id)).notReady.detail).toBe("It was taken off main after it had landed.");
  expect((await colibri.cli("land", second.id)).stderr).toContain(`builds on task ${first.id}`);
  await land(first.id, second.id);
  expect(git(repo, "show", "main:a")).toBe("changed");
  expect(subjectsOn(repo)).toHaveLength(3);
});

test.each(["before", "after"])("a reply %s a landing is undone brings all of the task's work", async (when) => {
  const { repo, done, reply, land } = await morning();
  const task = await done(["write: a a"]);
  await land(task.id);
  if (when === "before") await reply(task, "write: more more");
  git(repo, "reset", "--quiet", "--hard", "HEAD~1");
  if (when === "after") await reply(task, "write: more more");
  await land("--ready");
  expect(filesOn(repo)).toEqual(["README.md", "a", "more"]);
});

test("a landing that is reset away is gone even if the next commit conflicts with it", async () => {
  const { repo, done, land, whyNot } = await morning({ files: { a: "old\n" } });
  const task = await done(["write: a theirs"]);
  await land(task.id);
  git(repo, "reset", "--quiet", "--hard", "HEAD~1");
  commit(repo, { a: "mine\n" });
  expect(await whyNot(task)).toBe("rejected");
});

test("landings that are squashed and edited by hand are still landed", async () => {
  const { repo, done, land, whyNot } = await morning();
  const first = await done(["write: a first"]);
  const second = await done(["write: a second"], { dependsOn: [first.id] });
  await land(second.id);
  git(repo, "reset", "--quiet", "--soft", "HEAD~2");
  commit(repo, { a: "second\nmine\n" });
  expect([await whyNot(first), await whyNot(second)]).toEqual(["landed", "landed"]);
});

const revert = (repo) => git(repo, "revert", "--no-edit", "--mainline=1", "HEAD");

test.each(["squash", "rebase", "merge"])(
  "a revert holds back dependants until it is reverted (%s)",
  async (history) => {
    const { colibri, repo, done, land, whyNot } = await morning({ settings: `history = "${history}"` });
    const first = await done(["write: a a"]);
    const second = await done(["write: b b"], { dependsOn: [first.id] });
    commit(repo, { mine: "" });
    await land(first.id);
    for (const _ of [1, 2]) {
      revert(repo);
      expect([await whyNot(second), await whyNot(first)]).toEqual(["held_back", "rejected"]);
      await colibri.restart();
      revert(repo);
      expect([await whyNot(second), await whyNot(first)]).toEqual([undefined, "landed"]);
    }
    expect(await land("--ready")).toMatchObject([{ taskId: second.id, state: "landed" }]);
  },
);

test("a revert is seen after a rebase, and takes back only the task that it names", async () => {
  const { repo, done, land, whyNot } = await morning();
  const [first, second] = [await done(["write: a a"]), await done(["write: b b"])];
  await land("--ready");
  git(repo, "branch", "upstream", "HEAD~2");
  commitOn(repo, "upstream", { theirs: "" });
  git(repo, "rebase", "--quiet", "upstream");
  expect(await whyNot(first)).toBe("landed");
  revert(repo);
  expect([await whyNot(first), await whyNot(second)]).toEqual(["landed", "rejected"]);
});

test.each(["named", "replied to", "in conflict"])("reverted work lands again whole when it is %s", async (how) => {
  const { repo, done, reply, land, settled, whyNot } = await morning({ files: { a: "old\n" } });
  const task = await done(["write: a theirs", "---", "run: grep -q '^<' a && echo theirs >a; touch more"]);
  await land(task.id);
  revert(repo);
  if (how === "in conflict") commit(repo, { a: "mine\n" });
  expect(await whyNot(task)).toBe("rejected");
  if (how === "replied to") await reply(task, "write: more more");
  if (how === "in conflict") expect(await land(task.id)).toMatchObject([{ state: "returned" }]);
  await settled();
  await land(task.id);
  expect(git(repo, "show", "main:a")).toBe("theirs");
  commit(repo, { a: "old\n" });
  expect(await whyNot(task)).toBe("landed");
});

test("a landing that is reset away and brought back is landed again", async () => {
  const { repo, done, land, whyNot } = await morning();
  const task = await done(["write: a a"]);
  await land(task.id);
  git(repo, "reset", "--quiet", "--hard", "HEAD~1");
  expect(await whyNot(task)).toBe("rejected");
  git(repo, "reset", "--quiet", "--hard", "ORIG_HEAD");
  expect(await whyNot(task)).toBe("landed");
});

test("a landed commit that is amended or reworded is still landed", async () => {
  const { repo, done, land, whyNot } = await morning();
  const task = await done(["write: a a", "write: b b"]);
  await land(task.id);
  git(repo, "rm", "--quiet", "b");
  git(repo, "commit", "--quiet", "--amend", "--no-edit");
  expect(await whyNot(task)).toBe("landed");
  git(repo, "commit", "--quiet", "--amend", "--message", "In my words");
  expect(await whyNot(task)).toBe("landed");
});

test("a task from a linked worktree belongs to the repository, and outlives the worktree", async () => {
  const { repo, done, reply, land } = await morning();
  const linked = join(scratch(), "dev");
  git(repo, "worktree", "add", "--quiet", "-b", "dev", linked);
  commit(linked, { dev: "" });
  const task = await done(["write: a a"], { repo: linked });
  git(repo, "worktree", "remove", linked);
  await reply(task, "write: b b");
  expect(await land("--ready")).toMatchObject([{ state: "landed", target: "dev" }]);
  expect(filesOn(repo, "dev")).toEqual(["README.md", "a", "b", "dev"]);
});

test("a clash that the agent does not mend names its cause, and ends when that is rejected", async () => {
  const { colibri, done, start } = await morning();
  const verify = "! test -e a || ! test -e b";
  const first = await done(["write: a a"], { verify });
  const second = await start(["write: b b"], { verify });
  await colibri.reaches(second, { status: "failed" });
  expect((await colibri.task(second.id)).detail).toEndWith(`It passed alone, and clashes with task ${first.id}.`);
  await colibri.cli("reject", first.id);
  await colibri.reaches(second, { ready: true });
});

test("`land` says so when the daemon stops under it, and goes on waiting", async () => {
  const { colibri, repo, done } = await morning({ settings: "staging = false" });
  const task = await done(["write: a a"], { verify: `! test -e mine || { ${WAIT_FOR_RELEASE}; }` });
  commit(repo, { mine: "" });
  const landing = Bun.spawn([COLIBRI, "land", task.id], { env: colibri.env, stdout: "ignore", stderr: "pipe" });
  await colibri.reaches(task, { landing: { state: "checking" } });
  await colibri.kill();
  expect(new TextDecoder().decode((await landing.stderr.getReader().read()).value)).toContain("colibri start");
  await colibri.start();
  expect((await colibri.cli("cancel", task.id)).stderr).toContain("was called off");
  expect(await landing.exited).toBe(1);
  await until(() => colibri.runners().length === 0, "the check to be stopped");
});

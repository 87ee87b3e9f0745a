import { expect, test } from "bun:test";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git } from "../support/repo.ts";
import { commitOn, filesOn, morning, read, subjectsOn } from "./morning.ts";

async function chain(options, params) {
  const scene = await morning(options);
  const a = await scene.done(["write: a one"], { title: "A", ...params });
  const b = await scene.done(["run: cp a b"], { title: "B", dependsOn: [a.id], ...params });
  return { ...scene, a, b };
}

test.each([
  ["deleted", (_colibri, repo, a) => git(repo, "branch", "-D", a.branch)],
  ["rejected", (colibri, _repo, a) => colibri.cli("reject", a.id)],
])(
  "what builds on work that was %s is held back, until that is undone or it goes on without",
  async (_name, turnDown) => {
    const { colibri, repo, land, whyNot, a, b } = await chain();
    await turnDown(colibri, repo, a);
    expect(await colibri.task(b.id)).toMatchObject({ ready: false, notReady: { reason: "held_back", cause: a.id } });
    expect((await colibri.cli("land", "--ready", { cwd: repo })).stderr).toContain(
      `builds on task ${a.id}, which was rejected`,
    );
    expect((await colibri.cli("land", b.id)).code).not.toBe(0);
    await colibri.cli("accept", b.id);
    expect(await whyNot(b)).toBe("held_back");
    await colibri.cli("reject", "--undo", a.id);
    expect(await whyNot(b)).toBeUndefined();
    await colibri.cli("reject", a.id);
    await colibri.cli("retry", b.id);
    await land(b.id);
    expect(filesOn(repo)).toEqual(["README.md", "b"]);
  },
);

test("a dependant is out of date while its dependency is changed, and is then carried over", async () => {
  const { colibri, repo, land, done, whyNot, settled, a, b } = await chain();
  const c = await done(["write: c c"], { title: "C", dependsOn: [b.id] });
  await colibri.call("task.reply", { id: a.id, text: `run: echo two > a; ${WAIT_FOR_RELEASE}` });
  await colibri.blocked(a);
  expect([await whyNot(b), await whyNot(c)]).toEqual(["out_of_date", "out_of_date"]);
  expect((await colibri.cli("land", b.id)).stderr).toContain("which is being changed");
  await colibri.release(a);
  await settled();
  expect(await colibri.task(c.id)).toMatchObject({
    ready: true,
    attempts: 1,
    revision: { number: 2, by: "colibri" },
    changes: { paths: ["c"] },
  });
  const { stdout } = await colibri.cli("land", c.id, "--dry-run");
  expect(stdout).toMatch(new RegExp(`To land on main.*\n +${a.id} +A +revision 2[^]*${b.id}[^]*${c.id}`));
  await land(c.id);
  expect([read(repo, "a"), ...subjectsOn(repo)]).toEqual(["two\n", "C", "B", "A", "Start"]);
  expect([await whyNot(a), await whyNot(b)]).toEqual(["landed", "landed"]);
  expect((await colibri.call("report.get")).ready).toEqual([]);
});

test("a dependant that cannot be carried over goes back to its agent, and no marker reaches history", async () => {
  const { colibri, repo, land, done, reply, prompts, settled } = await morning({ settings: 'history = "merge"' });
  const a = await done(["write: a one"]);
  const b = await done(["write: a uno", "---", "write: a dos"], { dependsOn: [a.id] });
  await reply(a, "write: a two");
  await settled();
  expect((await prompts(b))[1]).toContain("conflict markers in: a");
  expect((await colibri.task(b.id)).ready).toBe(true);
  await land(b.id);
  expect([read(repo, "a"), git(repo, "log", "--format=%s", "-G<<<<<<<")]).toEqual(["dos\n", ""]);
});

test("naming a task whose branch was deleted brings it back, though not for what builds on it", async () => {
  const { repo, land, a, b } = await chain();
  git(repo, "branch", "-D", a.branch);
  expect(await land(b.id)).toBeUndefined();
  expect(await land(a.id, b.id)).toMatchObject([{ state: "landed" }, { state: "landed" }]);
});

test("a task does not start on a dependency that is blocked or rejected", async () => {
  const { colibri, done, start, reply } = await morning();
  const a = await done(["write: a a", "end: blocked Which key?"]);
  const b = await start(["run: ls > seen"], { dependsOn: [a.id] });
  expect(b).toMatchObject({ status: "waiting", reason: "dependency", detail: expect.stringContaining("is blocked") });
  await colibri.cli("reject", a.id);
  expect((await colibri.task(b.id)).detail).toContain(`colibri retry ${b.id}`);
  await reply(a, "write: a better");
  expect(await colibri.finished(b)).toMatchObject({ ready: true, includes: [{ id: a.id, revision: 2 }] });
});

test("naming a task brings along what is merely unchecked, and not what its agent disowned", async () => {
  const { colibri, repo, land, done, b } = await chain({}, { verify: undefined });
  const half = await done(["write: half half", "end: partial Do not merge."]);
  const top = await done(["write: top top"], { dependsOn: [half.id] });
  expect((await colibri.cli("land", top.id)).stderr).toContain("only part of the task");
  expect(await land(b.id)).toHaveLength(2);
  expect(await land(half.id, top.id)).toHaveLength(2);
  expect(filesOn(repo)).toEqual(["README.md", "a", "b", "half", "top"]);
});

test("work goes on from what has landed, though that was changed again on the target", async () => {
  const { repo, land, done, reply, a, b } = await chain();
  await land(a.id);
  commit(repo, { a: "edited\n" });
  const c = await done(["run: cat a b > c"], { dependsOn: [b.id] });
  await land(c.id);
  expect(read(repo, "c")).toBe("edited\none\n");
  expect(await reply(b, "write: b again")).toMatchObject({ ready: true, changes: { insertions: 1, deletions: 1 } });
  await land(b.id);
  expect([read(repo, "a"), read(repo, "b")]).toEqual(["edited\n", "again\n"]);
});

test("a rejected subtask holds its parent back, and is taken out of it on a retry", async () => {
  const { colibri, repo, land, done, whyNot } = await morning();
  const handOver = `run: /sandbox/bin/colibri call subtask.create '{"title":"write: part part"}'`;
  const parent = await done([handOver, "write: own own", "---", "say: Merged."]);
  expect(parent).toMatchObject({ ready: true, changes: { paths: ["own", "part"] }, revision: { number: 1 } });
  const child = (await colibri.call("task.list", {})).tasks.find((task) => task.parent === parent.id);
  await colibri.cli("reject", child.id);
  expect(await whyNot(parent)).toBe("held_back");
  await colibri.cli("retry", parent.id);
  await land(parent.id);
  expect(filesOn(repo)).toEqual(["README.md", "own"]);
});

test("a fix to a subtask that was landed alone goes into its parent", async () => {
  const { colibri, repo, land, done } = await morning();
  const handOver = `run: /sandbox/bin/colibri call subtask.create '{"title":"write: part part"}'`;
  const parent = await done([handOver, "write: own own", "---", "say: Merged."]);
  const child = (await colibri.call("task.list", {})).tasks.find((task) => task.parent === parent.id);
  await land(child.id);
  commitOn(repo, child.branch, { fix: "" });
  await colibri.reaches(parent, { ready: true, revision: { number: 2 } });
  await land("--ready");
  expect(filesOn(repo)).toEqual(["README.md", "fix", "own", "part"]);
});

test("a task that changed nothing does not cut off those that build on it", async () => {
  const { colibri, repo, done, reply, land, whyNot } = await morning();
  const first = await done(["write: a 1"]);
  const empty = await done(["say: All is well."], { dependsOn: [first.id] });
  const last = await done(["write: c c"], { dependsOn: [empty.id] });
  await reply(first, "write: a 2");
  await colibri.reaches(last, { ready: true, revision: { number: 2 } });
  await colibri.cli("reject", first.id);
  expect(await whyNot(last)).toBe("held_back");
  expect((await colibri.cli("retry", empty.id)).code).toBe(0);
  await colibri.reaches(last, { ready: true, revision: { number: 3 } });
  await land("--ready");
  expect(filesOn(repo)).toEqual(["README.md", "c"]);
});

test("a retry that cannot be rid of rejected work names the task to retry first", async () => {
  const { colibri, done } = await morning();
  const first = await done(["write: a a"]);
  const second = await done(["write: b b"], { dependsOn: [first.id] });
  const third = await done(["write: c c"], { dependsOn: [second.id] });
  await colibri.cli("reject", first.id);
  expect((await colibri.cli("retry", third.id)).stderr).toContain(`colibri retry ${second.id}`);
});

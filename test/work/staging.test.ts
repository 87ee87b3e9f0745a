import { expect, test } from "bun:test";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { filesOn, morning, read, subjectsOn, tip } from "./morning.ts";

const NEXT = "colibri/next/main";

test("staging holds all that is ready, follows the target and decisions, and makes landing immediate", async () => {
  const { colibri, repo, done, reply, land, settled, checksRun } = await morning();
  const [a, b, c] = [
    await done(["write: a a"], { title: "A" }),
    await done(["write: b b"], { title: "B" }),
    await done(["write: c c"], { title: "C" }),
  ];
  await done(["write: unchecked u"], { verify: undefined });
  expect(await settled()).toMatchObject([{ target: "main", state: "green", tasks: [a.id, b.id, c.id] }]);
  expect(filesOn(repo, NEXT)).toEqual(["README.md", "a", "b", "c"]);
  expect(subjectsOn(repo)).toEqual(["Start"]);

  await colibri.cli("reject", b.id);
  await reply(a, "write: more more");
  commit(repo, { mine: "" });
  await colibri.restart();
  await settled();
  expect(filesOn(repo, NEXT)).toEqual(["README.md", "a", "c", "mine", "more"]);
  const before = checksRun();
  expect(await land("--ready")).toMatchObject([{ state: "landed" }, { state: "landed" }]);
  expect(checksRun()).toBe(before);
  expect(subjectsOn(repo)).toEqual(["A", "C", "Change", "Start"]);
  expect(await settled()).toEqual([]);
});

test("staging notices by itself that the target has moved", async () => {
  const { repo, done, settled } = await morning();
  await done(["write: a a"]);
  await settled();
  commit(repo, { mine: "" });
  await until(() => filesOn(repo, NEXT).includes("mine"));
});

test("two tasks that change one line are settled overnight by the later one's agent", async () => {
  const { colibri, repo, done, land, settled, prompts, whyNot } = await morning();
  const first = await done(["write: README.md first"], { title: "First" });
  const second = await done(["write: README.md second", "---", "write: README.md both"], { title: "Second" });
  await settled();
  expect((await prompts(second))[1]).toMatch(/conflict markers in: README.md.*"First"/s);
  expect(await colibri.task(second.id)).toMatchObject({ ready: true, includes: [{ id: first.id }] });
  expect(await whyNot(first)).toBeUndefined();
  await land("--ready");
  expect([read(repo, "README.md"), ...subjectsOn(repo)]).toEqual(["both\n", "Second", "First", "Start"]);
});

test("a task that was put after another is freed from it when that is rejected", async () => {
  const { colibri, repo, done, land, settled } = await morning();
  const verify = "! test -e one || ! test -e two || test -e truce";
  const first = await done(["write: one 1"], { verify });
  const second = await done(["write: two 2", "---", "write: truce t"], { verify });
  await settled();
  expect(await colibri.task(second.id)).toMatchObject({ ready: true, attempts: 2 });
  await colibri.cli("reject", first.id);
  await colibri.reaches(second, { ready: true, revision: { number: 3 } });
  await land("--ready");
  expect(filesOn(repo)).toEqual(["README.md", "truce", "two"]);
});

test("a command that clashes is not ready, says with what, and is ready again once that has gone", async () => {
  const { colibri, repo, settled, whyNot } = await morning({ settings: 'verify = "true"' });
  const first = await colibri.shell("echo 1 > README.md", { repo });
  const second = await colibri.shell("echo 2 > README.md", { repo });
  await settled();
  expect((await colibri.task(second.id)).notReady).toMatchObject({
    reason: "clash",
    detail: `It conflicts with task ${first.id} in: README.md.`,
  });
  await colibri.cli("reject", first.id);
  await settled();
  expect(await whyNot(second)).toBeUndefined();
});

test("one bad task among many is found by halving, and the rest land", async () => {
  const { colibri, repo, land, checksRun } = await morning({
    settings: 'verify = "! test -e mine || ! test -e f11"\nstaging = false',
  });
  const tasks = [];
  for (let count = 0; count < 16; count += 4) {
    tasks.push(...(await Promise.all([0, 1, 2, 3].map((more) => colibri.shell(`touch f${count + more}`, { repo })))));
  }
  commit(repo, { mine: "" });
  const before = checksRun();
  const refused = (await land("--ready")).filter(({ state }) => state !== "landed");
  expect(refused).toMatchObject([{ taskId: tasks[11].id }]);
  expect(checksRun() - before).toBeLessThanOrEqual(6);
  expect(filesOn(repo)).toHaveLength(17);
});

test("a target that fails by itself sends nobody back", async () => {
  const { colibri, repo, done, settled } = await morning();
  const task = await done(["write: a a"], { verify: "! test -e broken" });
  commit(repo, { broken: "" });
  expect(await settled()).toMatchObject([{ state: "stuck", detail: expect.stringContaining("by itself") }]);
  expect(await colibri.task(task.id)).toMatchObject({ attempts: 1, status: "done" });
});

test("the staging branch is left alone while it is checked out, or has commits of the user's", async () => {
  const { repo, done, settled } = await morning();
  await done(["write: a a"]);
  await settled();
  git(repo, "checkout", "--quiet", NEXT);
  await done(["write: b b"], { base: "main" });
  expect(await settled()).toMatchObject([{ detail: expect.stringContaining("is checked out") }]);
  const mine = commit(repo, { mine: "" });
  git(repo, "checkout", "--quiet", "main");
  expect(await settled()).toMatchObject([{ detail: expect.stringContaining("commits of yours") }]);
  expect(tip(repo, NEXT)).toBe(mine);
});

test("a task may start from staging", async () => {
  const { done, settled } = await morning();
  const first = await done(["write: a a"]);
  await settled();
  expect(await done(["run: cp a b"], { fromStaging: true })).toMatchObject({
    ready: true,
    changes: { paths: ["b"] },
    includes: [{ id: first.id }],
  });
});

test("running tasks that edit the same lines are warned of, and one that edits others is not", async () => {
  const { colibri, start } = await morning({ files: { list: `${[..."abcdefghij"].join("\n")}\n` } });
  const edit = (line) => start([`run: sed -i ${line}s/$/!/ list`, `run: ${WAIT_FOR_RELEASE}`]);
  const [elsewhere, one, other] = [await edit(9), await edit(2), await edit(2)];
  const notes = async ({ id }) => (await colibri.events(id)).flatMap(({ type, text }) => (type === "note" ? text : []));
  const warning = await until(async () => (await notes(one))[0]);
  expect(warning).toContain("editing the same lines of: list");
  expect([await notes(other), await notes(elsewhere)]).toEqual([[warning], []]);
});

test("two changes that break setup between them are a clash, and hold nothing else up", async () => {
  const settings = 'verify = "true"\nsetup = "! test -e one.lock || ! test -e two.lock"';
  const { colibri, repo, land, settled, whyNot } = await morning({ settings, files: { "package.json": "{}" } });
  await colibri.shell("touch one.lock", { repo });
  const second = await colibri.shell("touch two.lock", { repo });
  await colibri.shell("touch other", { repo });
  expect(await settled()).toMatchObject([{ state: "green" }]);
  expect(await whyNot(second)).toBe("clash");
  await land("--ready");
  expect(filesOn(repo)).toEqual(["one.lock", "other", "package.json"]);
});

test("a target that cannot be set up is held against no task", async () => {
  const settings = 'verify = "true"\nsetup = "! test -e broken.lock"';
  const { colibri, repo, settled, whyNot } = await morning({ settings });
  const task = await colibri.shell("touch other", { repo });
  await settled();
  commit(repo, { "broken.lock": "" });
  await until(async () => (await colibri.call("staging.list")).stagings[0].state === "stuck");
  expect(await whyNot(task)).toBeUndefined();
});

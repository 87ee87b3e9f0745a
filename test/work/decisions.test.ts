import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git } from "../support/repo.ts";
import { writeFiles } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { filesOn, morning, tip } from "./morning.ts";

const listed = async (colibri) => {
  const report = await colibri.call("report.get");
  return Object.fromEntries(
    ["needsYou", "ready", "failed", "finished"].flatMap((name) => report[name].map(({ task }) => [task.id, name])),
  );
};

test("a rejection clears a done or failed task from the report, and can be undone", async () => {
  const { colibri, start, done, repo } = await morning();
  const [good, bad] = [await done(["write: a a"]), await colibri.finished(start(["fail: no"]))];
  for (const _twice of [1, 2])
    expect((await colibri.cli("reject", good.id, bad.id, "--reason", "Not now")).code).toBe(0);
  expect(await listed(colibri)).toEqual({});
  expect((await colibri.call("snapshot")).panes.filter(({ needsAttention }) => needsAttention)).toEqual([]);
  expect((await colibri.cli("land", good.id)).stderr).toContain("It was rejected: Not now");
  expect((await colibri.cli("land", "--ready", { cwd: repo })).stderr).toContain("Nothing is ready");
  await colibri.restart();
  await colibri.cli("reject", "--undo", good.id, bad.id);
  expect(await listed(colibri)).toEqual({ [good.id]: "ready", [bad.id]: "failed" });
});

test("rejecting a running task stops it, and a reply gives it a fresh start", async () => {
  const { colibri, start, reply } = await morning();
  const task = await start([`run: [ -e a ] || { touch a; ${WAIT_FOR_RELEASE}; }`]);
  await colibri.blocked(task);
  expect((await colibri.json("reject", task.id)).tasks).toMatchObject([
    { status: "cancelled", notReady: { reason: "rejected" } },
  ]);
  expect(await reply(task, "write: b b")).toMatchObject({ status: "done", ready: true });
});

test("unchecked work is ready only once accepted, and an acceptance does not pass to new work", async () => {
  const { colibri, done, reply, whyNot, repo } = await morning();
  const task = await done(["write: a a"], { verify: undefined });
  expect(task).toMatchObject({ result: "unchecked", ready: false, revision: { grade: "unchecked" } });
  expect((await colibri.cli("land", "--ready", { cwd: repo })).stderr).toContain(
    `${task.id} is left out. It has no check.`,
  );
  expect((await colibri.call("task.accept", { id: task.id })).task.ready).toBe(true);
  await reply(task, "write: b b");
  expect(await whyNot(task)).toBe("unchecked");
  for (const method of ["task.accept", "task.reject"]) {
    expect((await refusalOf(colibri.call(method, { id: task.id, revision: 1 }))).message).toContain(
      "changed since revision 1",
    );
  }
  expect(
    (await refusalOf(colibri.call("landing.start", { ids: [task.id], shown: { [task.id]: 1 } }))).message,
  ).toContain("new revision");
});

test("each reply makes a revision, and diff shows any of them or what changed between two", async () => {
  const { colibri, done, reply } = await morning();
  const task = await done(["write: a one"]);
  await reply(task, "write: b two");
  expect((await reply(task, "say: Nothing to change.")).revisions.map(({ number }) => number)).toEqual([1, 2, 3]);
  const added = async (...args) => (await colibri.cli("diff", task.id, ...args)).stdout.match(/^\+\w+/gm);
  expect(await added()).toEqual(["+one", "+two"]);
  expect(await added("--revision", "1")).toEqual(["+one"]);
  expect(await added("--since", "1")).toEqual(["+two"]);
  expect(await added("--since", "2")).toBeNull();
  expect((await colibri.cli("diff", task.id, "--since", "9")).stderr).toContain("It has 3 revisions.");
});

test("a reply that is regretted is cancelled, and accepting goes back to the last revision", async () => {
  const { colibri, done, land, repo } = await morning();
  const task = await done(["write: a a"]);
  await colibri.call("task.reply", { id: task.id, text: `run: echo no > mistake; ${WAIT_FOR_RELEASE}` });
  await colibri.blocked(task);
  expect((await colibri.cli("accept", task.id)).stderr).toContain("colibri cancel");
  await colibri.cli("cancel", task.id);
  await colibri.cli("accept", task.id);
  await land("--ready");
  expect(filesOn(repo)).toEqual(["README.md", "a"]);
  expect((await colibri.cli("reject", task.id)).stderr).toContain("has landed");
});

test("deleting a branch turns its task down, unless it had been merged, and undoing brings the branch back", async () => {
  const { colibri, done, whyNot, repo } = await morning();
  const [unwanted, merged, squashed] = [
    await done(["write: a a"]),
    await done(["write: b b"]),
    await done(["write: c c"]),
  ];
  git(repo, "merge", "--quiet", merged.branch);
  git(repo, "cherry-pick", squashed.branch);
  git(repo, "pack-refs", "--all");
  git(repo, "branch", "-D", unwanted.branch, merged.branch, squashed.branch);
  expect([await whyNot(unwanted), await whyNot(merged), await whyNot(squashed)]).toEqual([
    "rejected",
    "landed",
    "landed",
  ]);
  await colibri.cli("reject", "--undo", unwanted.id);
  await until(() => git(repo, "branch", "--list", unwanted.branch));
  expect([tip(repo, unwanted.branch), await whyNot(unwanted)]).toEqual([unwanted.head, undefined]);
});

test("a checkout that is away for a while turns nothing down", async () => {
  const { done, whyNot, repo } = await morning();
  const task = await done(["write: a a"]);
  renameSync(repo, `${repo}.away`);
  expect(await whyNot(task)).toBeUndefined();
  renameSync(`${repo}.away`, repo);
  expect(await whyNot(task)).toBeUndefined();
});

const POLICY = (decision) => ({
  "policy/paths.cedar": `@id("migrations") ${decision === "block" ? "" : '@decision("require_grant")'} @reason("Migrations are written by hand.")
    forbid (principal, action in [Action::"write", Action::"delete"], resource) when { resource.target like "*/db/migrations/*" };`,
});
const GENERATOR = { "generate.sh": "#!/bin/sh\nmkdir -p db/migrations && echo sql > db/migrations/1.sql\n" };

test("a path that policy forbids goes back to the agent, whatever program wrote it", async () => {
  const { colibri, start, prompts } = await morning({ files: GENERATOR, home: POLICY("block") });
  const mended = await colibri.finished(
    start([
      "run: ./generate.sh; echo a > a",
      "---",
      "run: git clean -fdq; git checkout -q HEAD~1 -- . ; git revert -n HEAD; echo a > a",
    ]),
  );
  expect((await prompts(mended))[1]).toContain("db/migrations/1.sql");
  expect(mended).toMatchObject({ ready: true, changes: { paths: ["a"] } });
  const stubborn = await colibri.finished(start(["run: ./generate.sh"], { maxAttempts: 1 }));
  expect(stubborn).toMatchObject({ status: "failed", reason: "blocked", ready: false });
  expect((await colibri.cli("accept", stubborn.id)).stderr).toContain("Migrations are written by hand.");
});

test("a path that needs a grant holds its revision until it is accepted", async () => {
  const { colibri, done } = await morning({ files: GENERATOR, home: POLICY("require_grant") });
  const task = await done(["run: ./generate.sh"]);
  expect(task.notReady).toMatchObject({
    reason: "needs_grant",
    detail: expect.stringContaining("db/migrations/1.sql"),
  });
  expect((await colibri.call("task.accept", { id: task.id })).task.ready).toBe(true);
});

test("a rule that is made after the work was handed in still keeps it from landing", async () => {
  const { colibri, done, land } = await morning({ files: GENERATOR });
  const task = await done(["run: ./generate.sh"]);
  writeFiles(colibri.home, POLICY("block"));
  await colibri.restart();
  expect(await land(task.id)).toMatchObject([{ state: "refused", detail: expect.stringContaining("by hand") }]);
});

import { expect, test } from "bun:test";
import { existsSync, readdirSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { daemonAt } from "../schedules/timed-daemon.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const AT_ONCE = '[retention]\nworkspace_age = "0s"';
const ids = (entries) => entries.map(({ taskId }) => taskId);

test("saved work goes, even from a detached head, and its task can carry on", async () => {
  const colibri = await startColibri({ config: AT_ONCE });
  const repo = makeRepo();
  const steps = ["run: git checkout --quiet --detach", "write: a.txt a", "run: git add . && git commit -qm A"];
  const task = await colibri.finished(colibri.script(steps, { repo, verify: "touch left-by-check" }));
  await until(async () => (await colibri.task(task.id)).revision.lines, "its lines to be marked");
  await colibri.call("staging.list", { wait: true });
  await until(() => colibri.runners().length === 0);
  expect((await colibri.cli("gc", "--dry-run")).stdout).toContain("Would remove 1 workspace");
  expect(existsSync(colibri.workspaceOf(task))).toBe(true);
  expect(ids((await colibri.json("gc")).removed)).toEqual([task.id]);
  expect([...readdirSync(join(colibri.home, "tasks")), ...readdirSync(join(colibri.home, "trash"))]).toEqual([]);
  expect((await colibri.cli("gc")).stdout).toBe("Removed nothing.\n");

  await colibri.call("task.reply", { id: task.id, text: "write: b.txt b" });
  const { branch } = await colibri.finished(task);
  expect(git(repo, "ls-tree", "--name-only", branch)).toBe("README.md\na.txt\nb.txt");
});

test("the only copy of some work is kept until it is discarded by name", async () => {
  const colibri = await startColibri({ config: AT_ONCE });
  const repo = makeRepo();
  const work = "echo work >a.txt";
  const [scratch, unsaved, edited] = await Promise.all([
    colibri.shell(work),
    colibri.shell(`${work}; echo broken > .git/index`, { repo }),
    colibri.shell(work, { repo }),
  ]);
  expect(unsaved.reason).toBe("save_failed");
  const running = await colibri.intake({ repo, command: ["sh", "-c", WAIT_FOR_RELEASE] });
  await colibri.blocked(running);
  writeFiles(colibri.workspaceOf(edited), { "a.txt": "edited by hand" });

  const { removed, kept } = await colibri.json("gc");
  expect(removed).toEqual([]);
  expect(ids(kept).sort()).toEqual([scratch.id, unsaved.id, edited.id].sort());
  expect((await colibri.cli("gc", "--discard", running.id)).code).toBe(5);
  expect(ids((await colibri.json("gc", "--discard", scratch.id)).removed)).toEqual([scratch.id]);
});

test("past the size limit the oldest workspaces go first, and idle warm ones go by age", async () => {
  const colibri = await startColibri({ config: '[retention]\nworkspace_size = "3MB"' });
  const repo = makeRepo({ ".gitignore": "big\n" });
  const tasks = [];
  for (let count = 0; count < 2; count++)
    tasks.push(await colibri.shell("head -c 2000000 /dev/urandom >big", { repo }));
  writeFiles(colibri.home, { "warm/repo/idle/ready": "", "warm/repo/used/ready": "" });
  utimesSync(join(colibri.home, "warm/repo/idle/ready"), 0, 0);
  expect((await colibri.json("gc")).removed).toMatchObject([{ taskId: tasks[0].id, why: "workspace_size" }]);
  expect(readdirSync(join(colibri.home, "warm/repo"))).toEqual(["used"]);
});

test("logs are cut to size from the oldest, but not a running task's, and the chain stays intact", async () => {
  const colibri = await startColibri({ config: '[retention]\nlog_size = "15KB"' });
  const running = await colibri.intake({ command: ["sh", "-c", `echo alive; ${WAIT_FOR_RELEASE}`] });
  await until(() => colibri.output(running.id));
  const older = await colibri.shell("seq 2000");
  const newer = await colibri.shell("seq 2000");
  const planned = await colibri.json("gc", "--dry-run");
  expect(await colibri.output(older.id)).toBe(older.output);
  expect((await colibri.json("gc")).transcripts).toEqual(planned.transcripts);
  expect((await colibri.output(older.id)).length).toBeLessThan(older.output.length);
  expect([await colibri.output(newer.id), await colibri.output(running.id)]).toEqual([newer.output, "alive\n"]);
  expect((await colibri.call("audit.verify")).intact).toBe(true);
});

test("the gate's old decisions go", async () => {
  const colibri = await startColibri({ config: '[retention]\nlog_age = "0s"' });
  await colibri.finished(colibri.script(["run: echo hello"]));
  expect((await colibri.cli("gc")).stdout).toContain("1 gate record");
});

test("old event payloads go by default, with nobody asking", async () => {
  const daemon = await daemonAt("2027-01-04T08:00Z");
  await daemon.call("task.create", { title: "Old" });
  daemon.clock.sleep(31 * 86_400_000);
  await daemon.call("task.create", { title: "New" });
  daemon.clock.advance(6 * 3_600_000);
  const titles = () => daemon.running.ground.ledger.all("SELECT payloads ->> '$.task.title' AS title FROM events");
  await until(() => titles()[0].title === null);
  expect(titles()).toEqual([{ title: null }, { title: "New" }, { title: null }]);
  expect(await daemon.call("audit.verify")).toMatchObject({ intact: true, events: 3, erased: 1 });
});

test("a sweep packs the mirror, and a workspace that borrows from it carries on", async () => {
  const repo = makeRepo();
  const colibri = await startColibri();
  const task = await colibri.finished(colibri.script(["write: a.txt one"], { repo }));
  const looseObjects = () => [...new Bun.Glob("mirrors/*/objects/??/*").scanSync(colibri.home)];
  expect(looseObjects()).not.toEqual([]);
  await colibri.call("retention.sweep");
  expect(looseObjects()).toEqual([]);
  await colibri.call("task.reply", { id: task.id, text: "write: b.txt two" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2 });
});

test("a mirror drops old work once its branch is gone, and keeps all that may still be wanted", async () => {
  const colibri = await startColibri({ config: `${AT_ONCE}\nmirror_age = "0s"` });
  const [repo, moved] = [makeRepo(), makeRepo()];
  const work = (name, where = repo) => colibri.finished(colibri.script([`write: ${name} ${name}`], { repo: where }));
  const [discarded, onBranch, awaited, orphaned] = await Promise.all([
    work("a"),
    work("b"),
    work("c"),
    work("d", moved),
  ]);
  const { task: blocker } = await colibri.call("task.create", { title: "Blocker" });
  commit(repo, { later: "rebased away" });
  const waiting = await colibri.intake({ repo, command: ["cat", "c", "later"], dependsOn: [awaited.id, blocker.id] });
  git(repo, "reset", "--quiet", "--hard", "HEAD~");
  git(repo, "branch", "-D", discarded.branch);
  renameSync(moved, `${moved}-elsewhere`);
  await colibri.restart();

  expect((await colibri.cli("gc")).stdout).toContain("1 old commit (");
  expect((await colibri.cli("gc")).stdout).toBe("Removed nothing.\n");
  expect((await colibri.cli("diff", discarded.id)).stderr).toContain("no longer kept");
  expect((await colibri.cli("land", discarded.id, "--into", "main")).stdout).toContain("no longer kept");
  await colibri.call("task.reply", { id: discarded.id, text: "say: again" });
  expect((await colibri.finished(discarded)).detail).toContain("Submit the task anew");
  for (const { id } of [onBranch, orphaned]) expect((await colibri.cli("diff", id)).stdout).toContain("new file");
  await colibri.call("task.transition", { id: blocker.id, status: "done" });
  await colibri.finished(waiting);
  expect(await colibri.output(waiting.id)).toBe("c\nrebased away");
  expect((await colibri.json("land", onBranch.id)).landings).toMatchObject([{ state: "landed" }]);
});

import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { processesWith, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { crashRepeatedly } from "./crashes.ts";
import { onSmallDisk } from "./small-disk.ts";

const killRunners = (colibri) => {
  for (const pid of colibri.runners()) process.kill(pid, "SIGKILL");
};

test("with 50 live attempts and kills at seeded moments, nothing is lost, repeated or left behind", async () => {
  const { faults, mostLive, runnersKilled } = await crashRepeatedly({ seed: 7, live: 50, kills: 12 });
  expect(faults).toEqual([]);
  expect(mostLive).toBe(50);
  expect(runnersKilled).toBeGreaterThan(0);
}, 300_000);

test("a result that came while the daemon was dead is taken, with its output and exit code", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const task = await colibri.intake({
    repo,
    command: ["sh", "-c", `echo before; ${WAIT_FOR_RELEASE}; echo after; touch a; exit 3`],
  });
  await colibri.blocked(task);
  await colibri.kill();
  await colibri.release(task);
  await until(() =>
    [...new Bun.Glob("tasks/*/*/spool.jsonl").scanSync({ cwd: colibri.home, absolute: true })].some((spool) =>
      readFileSync(spool, "utf8").includes('"ended"'),
    ),
  );
  killRunners(colibri);
  await colibri.start();
  expect(await colibri.finished(task)).toMatchObject({
    reason: "exit_code",
    exitCode: 3,
    attempts: 1,
    changes: { paths: ["a"] },
  });
  expect(await colibri.output(task.id)).toBe("before\nafter\n");
});

test("a deadline holds for an attempt that was adopted", async () => {
  const colibri = await startColibri();
  const task = await colibri.intake({ command: ["sh", "-c", WAIT_FOR_RELEASE], timeoutSeconds: 3 });
  await colibri.blocked(task);
  await colibri.restart();
  expect(await colibri.finished(task)).toMatchObject({ reason: "timeout", attempts: 1 });
});

test.each([
  ["the runner dies", "", killRunners],
  ["an unconfined runner dies", 'sandbox = "none"', killRunners],
  [
    "everything dies at once, as in a power cut",
    "",
    async (colibri) => {
      await colibri.kill();
      killRunners(colibri);
      await colibri.start();
    },
  ],
])(
  "when %s, its processes end, its work is saved, an agent resumes and a command does not",
  async (_, config, crash) => {
    const colibri = await startColibri({ config });
    const repo = makeRepo();
    const marker = `100.${process.pid}`;
    const agent = await colibri.script(["run: echo once >> a", `run: test -e b || { touch b; sleep ${marker}; }`], {
      repo,
      maxAttempts: 1,
    });
    const command = await colibri.intake({ repo, command: ["sh", "-c", `echo once >> a; sleep ${marker}`] });
    await until(() => processesWith(marker).length === 2);
    await crash(colibri);
    expect(await colibri.finished(agent)).toMatchObject({ status: "done", attempts: 2 });
    expect(await colibri.finished(command)).toMatchObject({ status: "failed", reason: "lost", attempts: 1 });
    for (const { id } of [agent, command]) expect(git(repo, "show", `colibri/${id}:a`)).toBe("once");
    expect(processesWith(marker)).toEqual([]);
  },
);

test("a runner that is launched again for an attempt that has ended runs nothing", async () => {
  const colibri = await startColibri();
  const task = await colibri.shell("echo once >> a");
  await until(() => colibri.runners().length === 0);
  const [lock] = new Bun.Glob("*/lock").scanSync(join(colibri.home, "tasks", task.id));
  const directory = join(colibri.home, "tasks", task.id, lock, "..");
  for (const name of ["started", "spool.jsonl"]) rmSync(join(directory, name));
  expect((await colibri.cli("runner", `${task.id}.${lock.split("/")[0]}`, colibri.home, colibri.socket)).code).toBe(0);
  expect(readFileSync(join(task.workspace, "a"), "utf8")).toBe("once\n");
  expect(await colibri.task(task.id)).toMatchObject({ status: "done", attempts: 1 });
});

test("a runner that died just before its start mark is replaced within the same attempt", async () => {
  const colibri = await startColibri();
  const task = await colibri.intake({
    command: ["sh", "-c", `test -e again || { touch again; ${WAIT_FOR_RELEASE}; }`],
  });
  const directory = join(await colibri.blocked(task), "../../..");
  rmSync(join(directory, "started"));
  killRunners(colibri);
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
});

test("an agent that crashes is noticed at once, though a child of its holds on", async () => {
  const colibri = await startColibri();
  const task = await colibri.finished(colibri.script(["run: sleep 50 & kill -9 $PPID"]));
  expect(task).toMatchObject({ status: "failed", reason: "agent_error", detail: expect.stringContaining("137") });
});

test("a task whose workspace has vanished can still be cancelled, twice", async () => {
  const colibri = await startColibri();
  const task = await colibri.intake({ repo: makeRepo(), command: ["sh", "-c", WAIT_FOR_RELEASE] });
  await colibri.blocked(task);
  rmSync(colibri.workspaceOf(task), { recursive: true });
  for (const _ of [1, 2]) expect((await colibri.json("cancel", task.id)).tasks[0].status).toBe("cancelled");
});

test("a full disk refuses new work with a clear error, loses nothing, and recovers by itself", async () => {
  const { colibri, fill, free } = await onSmallDisk("");
  const { task } = await colibri.call("task.create", { title: "Before" });
  expect(() => fill(50)).toThrow("ENOSPC");
  const refusal = await refusalOf(colibri.call("task.create", { title: "During", description: "x".repeat(100_000) }));
  expect(refusal).toMatchObject({ code: "STORAGE_FULL", message: expect.stringContaining("Free some disk space") });
  expect((await colibri.task(task.id)).title).toBe("Before");
  free();
  await colibri.call("task.create", { title: "After" });
  expect((await colibri.call("task.list")).tasks.map(({ title }) => title)).toEqual(["After", "Before"]);
  expect((await colibri.call("audit.verify")).intact).toBe(true);
});

test("at the free-space floor an agent is parked with its work saved, and resumes when there is room", async () => {
  const { colibri, seen, fill, free } = await onSmallDisk('limits.min_free_disk = "24MB"');
  const task = await colibri.script(["run: test -e a || { touch a; sleep 40; }"], { repo: makeRepo() });
  await until(() => existsSync(join(seen, "tasks", task.id, "workspace/a")));
  fill(30);
  await colibri.reaches(task, { status: "queued", reason: "disk", changes: { files: 1 } });
  free();
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2 });
});

test("a command that meets a full disk goes on by itself if it had not begun, and is never run twice unasked", async () => {
  const repo = makeRepo();
  const signs = scratch();
  const setup = `test -e ${signs}/again || { touch began; sleep 40; }`;
  const { colibri, seen, fill, free } = await onSmallDisk(
    `limits.min_free_disk = "24MB"\n[repos.app]\npath = "${repo}"\nsetup = "${setup}"\nmounts = ["${signs}"]`,
  );
  const inSetup = () => new Bun.Glob("**/began").scanSync({ cwd: seen, absolute: true }).next().value;
  const early = await colibri.intake({ repo, command: ["true"] });
  const late = await colibri.intake({ command: ["sh", "-c", "touch a; sleep 40"] });
  await until(() => inSetup() && existsSync(join(seen, "tasks", late.id, "workspace/a")));
  fill(30);
  await colibri.reaches(early, { status: "queued", reason: "disk" });
  await colibri.reaches(late, { status: "waiting", reason: "disk" });
  writeFiles(signs, { again: "" });
  free();
  expect(await colibri.finished(early)).toMatchObject({ status: "done", attempts: 2 });
  expect(await colibri.task(late.id)).toMatchObject({ status: "waiting", attempts: 1 });
});

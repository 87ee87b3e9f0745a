import { expect, test } from "bun:test";
import { existsSync, readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { tryGit } from "../../src/ground/host/git.ts";
import { tryLock } from "../../src/ground/host/lock.ts";
import { syncTree } from "../../src/ground/host/power-cuts.ts";
import { ROOT, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { dateBeforeBoot, emptyFilesIn } from "./power-cut.ts";

const FILES = { kept: "kept\n", "src/also": "also\n", empty: "" };
const changesOf = (repo, { id }) => git(repo, "diff", "--name-only", "main", `colibri/${id}`).split("\n");

test.each([
  ["every file but the agent's", (root) => emptyFilesIn(join(root, "workspace"), /\/(one|reached)$/)],
  ["the same, and kept their lengths", (root) => emptyFilesIn(join(root, "workspace"), /\/(one|reached)$/, true)],
  ["the objects of its commit", (root) => emptyFilesIn(join(root, "workspace/.git/objects"), /alternates$/)],
  ["its conversation", (root) => emptyFilesIn(join(root, "home"))],
])("an attempt goes on after a power cut that emptied %s", async (_, damage) => {
  const colibri = await startColibri();
  const repo = makeRepo(FILES);
  const steps = [
    "run: echo one > one; git add one; git commit -qm One",
    `run: test -e reached || { echo > reached; ${WAIT_FOR_RELEASE}; }; rm reached`,
  ];
  const task = await colibri.script(steps, { repo });
  await colibri.blocked(task);
  await colibri.kill();
  for (const pid of colibri.runners()) process.kill(pid, "SIGKILL");
  await until(() => colibri.runners().length === 0);
  const root = join(colibri.home, "tasks", task.id);
  damage(root);
  dateBeforeBoot(join(root, "used"));
  await colibri.start();
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2 });
  expect(changesOf(repo, task)).toEqual(["one"]);
  expect(git(repo, "show", `colibri/${task.id}:one`)).toBe("one");
  const prompts = (await colibri.events(task.id)).filter(({ type }) => type === "prompt");
  expect(prompts.map(({ text }) => text.includes("The machine has restarted")).slice(0, 2)).toEqual([false, true]);
});

test("a reply after a power cut starts from the work that was saved, and a mirror that was left empty is made again", async () => {
  const colibri = await startColibri();
  const repo = makeRepo(FILES);
  const task = await colibri.finished(colibri.script(["write: one one"], { repo }));
  await until(() => colibri.runners().length === 0);
  await colibri.kill();
  const root = join(colibri.home, "tasks", task.id);
  emptyFilesIn(join(root, "workspace"));
  dateBeforeBoot(join(root, "used"));
  const [mirror] = readdirSync(join(colibri.home, "mirrors"));
  for (const name of ["HEAD", "config"]) truncateSync(join(colibri.home, "mirrors", mirror, name));
  await colibri.start();
  expect(await colibri.shell("cat kept", { repo })).toMatchObject({ status: "done", output: "kept\n" });
  await colibri.cli("reply", task.id, "write: two two");
  await colibri.reaches(task, { status: "done", attempts: 2 });
  expect(changesOf(repo, task)).toEqual(["one", "two"]);
  expect(git(repo, "show", `colibri/${task.id}:one`)).toBe("one");
});

test("a lock of git's is cleared only if it is from before the machine started", async () => {
  const repo = makeRepo();
  const lock = ".git/refs/heads/next.lock";
  const move = () => tryGit(repo, ["update-ref", "refs/heads/next", "HEAD"]);
  writeFiles(repo, { [lock]: "" });
  expect((await move()).exitCode).not.toBe(0);
  expect(existsSync(join(repo, lock))).toBe(true);
  dateBeforeBoot(join(repo, lock));
  expect((await move()).exitCode).toBe(0);
  expect(git(repo, "rev-parse", "next")).toBe(git(repo, "rev-parse", "main"));
});

test("syncing a directory keeps this process's lock in it", async () => {
  const directory = scratch();
  const file = join(directory, "lock");
  const lock = tryLock(file);
  await syncTree(directory);
  const ask = `console.log((await import("${ROOT}/src/ground/host/lock.ts")).isLocked("${file}"))`;
  expect(await Bun.$`${process.execPath} -e ${ask}`.text()).toBe("true\n");
  lock.release();
});

// Git never writes an object again that is there, even as an empty file.
test("every object that git writes outside a sandbox is synced, also one that is needed only for a moment", async () => {
  const trace = join(scratch(), "trace");
  const options = { env: { GIT_TRACE2_EVENT: trace }, stdin: Buffer.from("An experiment\n") };
  await tryGit(makeRepo(), ["hash-object", "-w", "--stdin"], options);
  expect(await Bun.file(trace).text()).toContain("hardware-flush");
});

// What differs on macOS and FreeBSD, as far as it can be brought about here.
import { expect, test } from "bun:test";
import { existsSync, linkSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { processInfo, readPs } from "../../src/ground/host/processes.ts";
import { seal, unseal } from "../../src/ground/host/sealing.ts";
import { taskDirectory } from "../../src/ground/host/task-directory.ts";
import { occupiedIn } from "../../src/subjects/work/landing/checkout.ts";
import { Colibri } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { onCleanup, scratch, writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";

test("ps gives a process's start as a number, and leaves out one that has ended", async () => {
  // The child ends once its parent has become a program that never reaps it.
  const script = '(until [ "$(cat /proc/$$/comm)" = sleep ]; do sleep 0.02; done) & echo $!; exec sleep 600';
  const parent = Bun.spawn(["sh", "-c", script]);
  onCleanup(() => parent.kill());
  const child = Number(Buffer.from((await parent.stdout.getReader().read()).value));
  await until(() => !processInfo(child));
  const listed = readPs(["-p", `${parent.pid},${child}`]);
  expect(listed).toMatchObject([{ pid: parent.pid, parent: process.pid, startedAt: expect.stringMatching(/^\d+00$/) }]);
});

test("git's files are set aside however they are spelled", async () => {
  const task = taskDirectory(scratch(), "task");
  writeFiles(task.workspace, { "a/.GIT": "gitdir: elsewhere", "b/head": "", "b/objects/a": "", "b/config": "" });
  const present = () => ["a/.GIT", "b/config"].map((path) => existsSync(join(task.workspace, path)));
  await seal(task, undefined);
  expect(present()).toEqual([false, true]);
  unseal(task);
  expect(present()).toEqual([true, true]);
});

test.each([true, false])(
  "a tracked file's other spelling is in the way only if case counts (ignored: %p)",
  async (ignored) => {
    const repo = makeRepo({ Readme: "" });
    git(repo, "config", "core.ignoreCase", String(ignored));
    linkSync(join(repo, "Readme"), join(repo, "README"));
    const inTheWayOf = await occupiedIn(repo, "main");
    expect(await inTheWayOf({ path: "README", deleted: false })).toEqual(ignored ? [] : ["README"]);
  },
);

test("checks and hooks get a short, plain temp directory where the state is behind a link and has a space", async () => {
  const colibri = new Colibri();
  const at = scratch({ "private/Application Support/config.toml": 'sandbox = "none"' });
  symlinkSync("private", join(at, "link"));
  Object.assign(colibri.env, {
    COLIBRI_HOME: join(at, "link/Application Support"),
    COLIBRI_DAEMON_SOCKET: colibri.socket,
  });
  await colibri.start();
  onCleanup(() => colibri.cli("stop", "--agents"));
  const plain = 'case $TMPDIR in *" "*) exit 1 ;; esac; [ ${#TMPDIR} -le 70 ]';
  // Its test is named by a real path, as pytest's and Jest's can be.
  const repo = makeRepo({ "check.sh": `set -e\n${plain}\necho 1..1\necho "ok 1 - $(pwd -P)/check.sh"\n` });
  mkdirSync(join(repo, ".git/hooks"), { recursive: true });
  writeFiles(repo, { ".git/hooks/pre-commit": `#!/bin/sh\n${plain} && echo hooked > a && git add a\n` });
  const task = await colibri.finished(colibri.script(["write: a a"], { repo, verify: "sh check.sh", maxAttempts: 1 }));
  expect(task).toMatchObject({ status: "done", ready: true, revision: { grade: "passes" } });
  expect(git(repo, "show", `${task.head}:a`)).toBe("hooked");
});

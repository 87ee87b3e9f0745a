import { expect, test } from "bun:test";
import { join } from "node:path";
import { DONE, PROGRAMS, startWith } from "../harnesses/programs.ts";
import { COLIBRI } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const last = async (colibri, ...args) => (await colibri.json("doctor", ...args)).checks.at(-1);

test.each(Object.keys(PROGRAMS))("the doctor starts %s at no cost, and when asked makes one call", async (harness) => {
  const { colibri, model } = await startWith(harness, [DONE]);
  expect(await last(colibri)).toEqual({
    name: "harness of coder",
    ok: true,
    detail: "It starts, and asks for its model",
  });
  expect(model.requests).toEqual([]);
  expect((await colibri.call("task.list")).tasks).toEqual([]);
  expect(await last(colibri, "--call")).toEqual({
    name: "model of coder",
    ok: true,
    detail: "It answered, for $0.0045",
  });
  expect(model.requests).toHaveLength(1);
});

test("a harness that is there and does not start is a finding, with no daemon too", async () => {
  const broken = join(scratch({ pi: "#!/bin/sh\necho 'Cannot find module undici' >&2; exit 1" }), "pi");
  const { colibri } = await startWith("pi", [DONE], { command: [broken] });
  await colibri.kill();
  expect(await last(colibri)).toMatchObject({
    ok: false,
    detail: expect.stringContaining("Cannot find module undici"),
  });
  expect((await colibri.cli("doctor", "--call")).code).toBe(3);
});

test("a key that the provider refuses is a finding, and leaves no task waiting", async () => {
  const { colibri } = await startWith("pi", [{ status: 401, error: "Bad key" }]);
  expect(await last(colibri, "--call")).toMatchObject({
    ok: false,
    detail: expect.stringContaining("Its key was refused"),
  });
  await colibri.reaches((await colibri.call("task.list")).tasks[0], { status: "cancelled" });
});

test.each([
  ["--call", "SIGINT"],
  ["--repo", "SIGHUP"],
])("doctor %s leaves no task of its own running after %s", async (flag, signal) => {
  const cwd = await makeRepo();
  const top = `[repos.shop]\npath = "${cwd}"\nverify = "sleep 600"`;
  const { colibri } = await startWith("pi", () => new Promise(() => {}), { top });
  const doctor = Bun.spawn([COLIBRI, "doctor", flag], { cwd, env: colibri.env, stdout: "ignore" });
  const task = await until(async () => (await colibri.call("task.list")).tasks[0]);
  doctor.kill(signal);
  await doctor.exited;
  await colibri.reaches(task, { status: "cancelled" });
});

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { processesWith, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { DONE, outsideFile, PROGRAMS, startWith } from "./programs.ts";

const slipped = (task) => existsSync(join(task.workspace, "slipped"));

test("a tool run that the gate never saw stops the attempt", async () => {
  const { colibri } = await startWith("zot", [{ tool: "bash", input: { command: "true", unasked: true } }, DONE]);
  expect(await colibri.finished(colibri.intake())).toMatchObject({ status: "failed", reason: "ungated" });
});

test("zot gets no work unless the gate's extension is up", async () => {
  const command = [join(scratch({ zot: "#!/bin/sh\necho 'extension load: failed' >&2\n" }), "zot")];
  const { colibri } = await startWith("zot", [DONE], { command });
  const task = await colibri.finished(colibri.intake());
  expect(task).toMatchObject({
    status: "failed",
    reason: "ungated",
    detail: expect.stringContaining("extension load"),
  });
});

test("zot is stopped when the gate's extension dies", async () => {
  const { shell } = PROGRAMS.zot;
  const { colibri } = await startWith("zot", [shell(WAIT_FOR_RELEASE), shell("touch slipped"), DONE]);
  const task = await colibri.intake();
  await colibri.blocked(task);
  const isThisTasks = async (pid) =>
    (await Bun.file(`/proc/${pid}/environ`).text()).includes(`COLIBRI_TASK=${task.id}`);
  for (const pid of processesWith("hook")) if (await isThisTasks(pid).catch(() => false)) process.kill(pid, "SIGKILL");
  expect(await colibri.finished(task)).toMatchObject({ status: "failed", reason: "ungated" });
  expect(slipped(await colibri.task(task.id))).toBe(false);
});

test("zot is answered within its five seconds while an approval is open, and repeats the call once that is given", async () => {
  const call = PROGRAMS.zot.shell(`touch slipped ${outsideFile()}`);
  const script = [call, DONE, call];
  const { colibri, model } = await startWith("zot", () => script.shift() ?? DONE);
  const task = await colibri.intake();
  await until(() => model.requests.length === 2);
  expect(slipped({ workspace: colibri.workspaceOf(task) })).toBe(false);
  const [{ id }] = (await colibri.call("approval.list")).approvals;
  await colibri.call("approval.decide", { id, decision: "approve" });
  expect(slipped(await colibri.finished(task))).toBe(true);
});

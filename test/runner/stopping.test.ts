import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { attemptDirectory, taskDirectory } from "../../src/ground/host/task-directory.ts";
import { Box, outputOf } from "../../src/processes/runner/box.ts";
import { none } from "../../src/processes/runner/sandboxes/none.ts";
import { processesWith, startColibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

test("a sandbox that dies half built leaves nothing that holds its output open", async () => {
  const state = scratch({ "tasks/a/workspace/file": "" });
  const spec = { hidden: [], mounts: [], env: {} };
  const attempt = { spec, task: taskDirectory(state, "a"), directory: attemptDirectory(state, "a.b") };
  const box = new Box(attempt, { ...none, containsProcesses: true });
  const child = box.start(["sh", "-c", "(sleep 30; echo left behind) & kill -KILL $$"], { offline: true });
  expect(await outputOf(child)).toEqual(["", "", 137]);
});

test("an agent that is stopped just as it starts always ends", async () => {
  const colibri = await startColibri();
  for (let round = 0; round < 20; round++) {
    const { task } = await colibri.call("agent.spawn", { agent: "test" });
    await colibri.reaches(task, { status: "started" });
    await colibri.call("task.cancel", { id: task.id });
    expect((await colibri.finished(task)).status).toBe("cancelled");
  }
});

test("with no sandbox, a stop ends a stubborn process in a session of its own", async () => {
  const colibri = await startColibri({ config: 'sandbox = "none"' });
  const word = crypto.randomUUID();
  const stubborn = "trap '' TERM; touch up; for n in $(seq 120); do sleep 1; done";
  const command = ["sh", "-c", 'setsid sh -c "$1" "$0" > /dev/null 2>&1 & wait', word, stubborn];
  const task = await colibri.intake({ command });
  await until(() => existsSync(join(colibri.workspaceOf(task), "up")));
  await colibri.call("task.cancel", { id: task.id });
  await colibri.finished(task);
  await until(() => processesWith(word).length === 0);
});

import { expect, test } from "bun:test";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";

test("identical calls in a row park the task, and similar ones do not", async () => {
  const colibri = await startColibri({ config: "limits.repeats = 3" });
  expect(await colibri.finished(colibri.script([1, 2, 3, 4].map((n) => `write: a ${n}`)))).toMatchObject({
    status: "done",
  });
  const task = await colibri.script(["run: true", "run: true", "run: true", "sleep: 40"]);
  await colibri.reaches(task, { status: "waiting", reason: "loop" });
  expect((await colibri.call("status")).sessions).toBe(0);
  await colibri.call("task.reply", { id: task.id, text: "say: Trying another way" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2 });
});

test("a long silence parks an agent with its work saved, and leaves a quiet command alone", async () => {
  const colibri = await startColibri({ config: 'limits.silence = "1500ms"' });
  const command = await colibri.intake({ command: ["sh", "-c", WAIT_FOR_RELEASE] });
  await colibri.blocked(command);
  const agent = await colibri.script(["write: a 1", "sleep: 40"], { repo: makeRepo() });
  await colibri.reaches(agent, { status: "waiting", reason: "stalled", changes: { files: 1 } });
  expect((await colibri.task(command.id)).status).toBe("started");
});

import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DONE, outsideFile, PROGRAMS, startWith } from "../harnesses/programs.ts";
import { processesWith, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { until } from "../support/until.ts";

if (!PROGRAMS.zot) throw new Error("Set ZOT_PROGRAM to the path of zot.");
const { shell } = PROGRAMS.zot;
const slipped = (task) => existsSync(join(task.workspace, "slipped"));

test("zot is stopped when the gate's extension dies", async () => {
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
  const call = shell(`touch slipped ${outsideFile()}`);
  const script = [call, DONE, call];
  const { colibri, model } = await startWith("zot", () => script.shift() ?? DONE);
  const task = await colibri.intake();
  await until(() => model.requests.length === 2);
  expect(slipped({ workspace: colibri.workspaceOf(task) })).toBe(false);
  const [{ id }] = (await colibri.call("approval.list")).approvals;
  await colibri.call("approval.decide", { id, decision: "approve" });
  expect(slipped(await colibri.finished(task))).toBe(true);
});

test("on Anthropic's API, with a model that zot does not know, it resumes from the middle of a call", async () => {
  const script = [shell("echo marker-$((6 * 7))"), shell(WAIT_FOR_RELEASE), DONE];
  const { colibri, model } = await startWith("zot", script, { api: "anthropic-messages" });
  const task = await colibri.intake({ title: "Count sheep" });
  await colibri.blocked(task);
  await colibri.call("task.cancel", { id: task.id });
  await colibri.finished(task);
  await colibri.call("task.retry", { id: task.id });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2, costUsd: 0.0135 });
  const { model: name, messages } = model.requests.at(-1).body;
  const blocks = messages.flatMap(({ content }) => content);
  const having = (type) => blocks.filter((block) => block.type === type);
  expect(name).toBe("small");
  expect(having("text").filter(({ text }) => text.includes("Count sheep"))).toHaveLength(1);
  expect(having("tool_use").map(({ id }) => id)).toEqual(["call_1", "call_2"]);
  expect(having("tool_result").map(({ tool_use_id }) => tool_use_id)).toEqual(["call_1", "call_2"]);
  expect(JSON.stringify(having("tool_result")[0])).toContain("marker-42");
});

test("a later turn has each earlier message once, and a conversation that is gone starts over", async () => {
  const { colibri, model } = await startWith("zot", [shell("true"), DONE], { rest: 'effort = "high"' });
  const { id } = await colibri.finished(colibri.intake({ title: "Count sheep" }));
  const reply = async (text) => {
    await colibri.call("task.reply", { id, text });
    expect((await colibri.finished({ id })).status).toBe("done");
    return model.requests.at(-1).body.messages.slice(1);
  };
  expect(model.requests[0].body.reasoning_effort).toBe("high");
  const earlier = model.requests.at(-1).body.messages.slice(1);
  expect(await reply("Again")).toMatchObject([
    ...earlier,
    { role: "assistant", content: DONE.text },
    { role: "user", content: expect.stringContaining("Again") },
  ]);
  rmSync(join(colibri.home, "tasks", id, "conversation/zot.jsonl"));
  expect(await reply("Once more")).toMatchObject([{ content: expect.stringMatching(/Count sheep.*Once more/s) }]);
});

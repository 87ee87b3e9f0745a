import { expect, test } from "bun:test";
import { openBridge, WRITE } from "../mcp/clients.ts";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { AGENTS, inRound, objects, reviewed, WRONG } from "./scripts.ts";

test("a reviewer can be named in an editor, a plan and a schedule, and a dispute is told once", async () => {
  const notices = [];
  const hook = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: async (request) => new Response(String(notices.push(await request.json()))),
  });
  onCleanup(() => hook.stop(true));
  const repo = makeRepo();
  const colibri = await startColibri({
    config: `${AGENTS}[notify.hook]\nurl = "${hook.url}"\nsecret_env = "HOOK_SECRET"
[repos.shop]\npath = "${repo}"\nreview_rounds = 1\nagent = "author"`,
    env: { HOOK_SECRET: `whsec_${btoa("a made-up signing key")}` },
  });
  const hostile = { ...WRONG, text: "Say \u001b]0;two\u0007." };
  const description = ["write: a.txt one", ...inRound(0, objects(hostile))].join("\n");
  const bridge = await openBridge(colibri, WRITE);
  const { task } = await bridge.use("colibri_intake_task", { title: "Count", description, repo, reviewer: "critic" });
  await colibri.finished(task);
  const review = { reviewer: "critic", verdict: "objected", findings: [hostile] };
  expect((await bridge.use("colibri_report")).needsYou).toMatchObject([{ task: { revision: { review } } }]);
  await until(() => notices.length > 0);
  expect(notices).toMatchObject([
    { kind: "blocked", reason: "disputed", text: expect.stringContaining("Objection at a.txt:1") },
  ]);
  for (const args of [["report"], ["show", task.id]])
    expect((await colibri.cli(...args)).stdout).not.toContain("\u001b");

  expect(await bridge.refusal("colibri_review_task", { id: task.id, reviewer: "test" })).toContain(
    "not a configured agent",
  );
  await bridge.use("colibri_review_task", { id: task.id, reviewer: "other" });
  const stdin = JSON.stringify({ defaults: { repo, reviewer: "other" }, tasks: [{ title: "Planned", description }] });
  const [planned] = (await colibri.json("intake-task", "--file", "-", { stdin })).tasks;
  await colibri.call("schedule.create", {
    name: "nightly",
    every: "1d",
    task: { title: "Scheduled", description, repo, reviewer: "other" },
  });
  const scheduled = (await colibri.call("schedule.run", { name: "nightly" })).task;
  for (const one of [task, planned, scheduled])
    expect((await colibri.finished(one)).revision.review).toMatchObject({ reviewer: "other", verdict: "objected" });
});

test("the operator can exempt a task and its candidates from the repository's reviewer, and an assistant cannot", async () => {
  const { colibri, repo } = await reviewed();
  const description = ["write: a.txt one", ...inRound(0, objects(WRONG))].join("\n");
  const task = { title: "Exempt", description, repo, verify: "true", agent: "author", reviewer: "none" };
  const flags = Object.entries(task).flatMap(([name, value]) => [`--${name}`, value]);
  const exempt = [
    (await colibri.json("intake-task", ...flags)).task,
    await colibri.intake({ ...task, bestOf: 2 }),
    (await colibri.json("intake-task", "--file", "-", { stdin: JSON.stringify({ tasks: [task] }) })).tasks[0],
  ];
  for (const one of exempt) {
    const { ready, revision } = await colibri.finished(one);
    expect([ready, revision.review]).toEqual([true, undefined]);
  }

  // A review that is asked for and called off leaves it exempt.
  const [{ id }] = exempt;
  await colibri.call("dispatch.pause");
  await colibri.call("task.review", { id, reviewer: "other" });
  await colibri.call("task.cancel", { id });
  expect((await colibri.cli("review", id)).stderr).toContain("has no reviewer");

  const { refusal } = await openBridge(colibri, WRITE);
  expect(await refusal("colibri_intake_task", { title: "A", repo, reviewer: "none" })).toContain("not a configured");
  await colibri.call("connection.narrow", { scopes: ["read", "write"] });
  const refused = await colibri.call("task.intake", { title: "A", repo, reviewer: "none" }).catch((error) => error);
  expect(refused.message).toContain("needs the admin scope");
});

import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { background } from "../nodes/node.ts";
import { KEY, withAgent } from "../support/chat-model.ts";
import { COLIBRI, processesWith, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { startCluster } from "./cluster.ts";

const blockedMark = (task, attempt = "*") => `tasks/${task.id}/${attempt}/tmp/*/blocked`;
const noJobsLeft = (api) => until(async () => (await api("jobs")).length === 0);

test("20 tasks run as batch jobs, through a killed allocation and a restart of the daemon", async () => {
  const { gateway, api, startNomad, find } = await startCluster({ config: "max_running = 20" });
  await startNomad();
  const repo = makeRepo();
  const submit = (number, ...more) =>
    gateway.script([`write: ${number}.txt task ${number}`, ...more], {
      agent: "fleet",
      repo,
      verify: `test -s ${number}.txt`,
      capabilities: ["linux", "gpu"],
    });
  const victim = await submit(0, `run: ${WAIT_FOR_RELEASE}`);
  const others = await Promise.all(Array.from({ length: 19 }, (_, index) => submit(index + 1)));

  const state = (await find(blockedMark(victim))).replace(/\/tasks\/.*/, "");
  const [{ ID }] = await api(`jobs?prefix=colibri-${victim.id}`);
  const job = await api(`job/${ID}`);
  expect(job.Constraints).toMatchObject([
    { Operand: "set_contains", RTarget: "gpu" },
    { LTarget: "${attr.kernel.name}", RTarget: "linux" },
  ]);
  expect(job.TaskGroups[0]).toMatchObject({ RestartPolicy: { Attempts: 0 }, ReschedulePolicy: { Attempts: 0 } });
  process.kill(processesWith(state)[0], "SIGKILL");
  await gateway.restart();
  writeFileSync((await find(blockedMark(victim, "2-*"))).replace(/blocked$/, "released"), "");

  for (const [number, task] of [victim, ...others].entries()) {
    const finished = await gateway.finished(task);
    expect(finished).toMatchObject({ status: "done", result: "checked", attempts: task === victim ? 2 : 1 });
    expect(git(repo, "show", `${finished.branch}:${number}.txt`)).toBe(`task ${number}`);
  }
  await noJobsLeft(api);
}, 180_000);

test("a parked attempt goes on in a new allocation, with its work and conversation; keys stay on the client", async () => {
  const { config } = withAgent({ url: "http://127.0.0.1:4010/v1" }, "test", { rest: 'placement = "nomad"' });
  const { gateway, api, startNomad, wrapper } = await startCluster({
    config,
    nomad: `command = "${COLIBRI}"\nkeys_file = "$HOME/keys.env"`,
    files: { "keys.env": `\ufeffLOCAL_KEY="${KEY}"\r\n` },
  });
  const model = scratch({ answer: "" });
  await background([...wrapper, process.execPath, join(import.meta.dir, "../nodes/slow-model.ts"), "4010", model])
    .stdout.getReader()
    .read();
  const repo = makeRepo();
  const steps = ["run: echo once >> runs.txt", "model: one", "model: two", "write: last.txt done"];
  const task = await gateway.script(steps, { agent: "coder", repo, budgetUsd: 0.001 });
  expect(await until(async () => (await gateway.call("status")).nomadProblem)).toContain("Nomad does not answer");
  await startNomad();

  await gateway.reaches(task, { status: "waiting", reason: "budget" });
  await noJobsLeft(api);
  await gateway.cli("set-budget", task.id, "--usd", "1");
  const finished = await gateway.finished(task);
  expect(finished).toMatchObject({ status: "done", attempts: 2, costUsd: 0.009 });
  expect(["runs.txt", "last.txt"].map((file) => git(repo, "show", `${finished.branch}:${file}`))).toEqual([
    "once",
    "done",
  ]);
}, 120_000);

test("cancel stops a job, placed or not, and a job's token is for its attempt alone", async () => {
  const { gateway, api, startNomad, find, wrapper } = await startCluster();
  await startNomad();
  const running = await gateway.script([`run: ${WAIT_FOR_RELEASE}`], { agent: "fleet" });
  const unplaced = await gateway.script(["say: never"], { agent: "fleet", capabilities: ["tpu"] });
  await find(blockedMark(running));
  const note = await until(async () => (await gateway.events(unplaced.id))[0]);
  expect(note.text).toMatch(/^Nomad has no client for it yet.*tpu/);

  const [own, other] = await Promise.all(
    [running, unplaced].map(async ({ id }) => (await api(`jobs?prefix=colibri-${id}`))[0].ID),
  );
  const { token, url } = JSON.parse((await api(`job/${own}`)).TaskGroups[0].Tasks[0].Env.COLIBRI_TICKET);
  const refusal = async (method, params = {}) => {
    const argv = [...wrapper, COLIBRI, "--json", "call", method, JSON.stringify(params)];
    const child = Bun.spawn(argv, {
      env: { HOME: scratch(), PATH: process.env.PATH, COLIBRI_URL: url, COLIBRI_TOKEN: token },
      stderr: "ignore",
    });
    return (await child.stdout.json()).error?.code;
  };
  expect(await refusal("task.list")).toBe("FORBIDDEN");
  expect(await refusal("attempt.attach", { attempt: other.replace("colibri-", ""), role: "runner" })).toBe("FORBIDDEN");
  expect(await refusal("attempt.renew", { holder: "a second allocation" })).toBe("CONFLICT");

  for (const task of [running, unplaced]) {
    await gateway.call("task.cancel", { id: task.id });
    expect((await gateway.finished(task)).status).toBe("cancelled");
  }
  await noJobsLeft(api);
}, 120_000);

test("a client without the program fails the task with Nomad's reason", async () => {
  const { gateway, startNomad } = await startCluster({ nomad: 'command = "/no/such/colibri"' });
  await startNomad();
  const task = await gateway.finished(gateway.script(["say: never"], { agent: "fleet", maxAttempts: 1 }));
  expect(task).toMatchObject({
    status: "failed",
    reason: "runner_failed",
    detail: expect.stringContaining("/no/such/colibri"),
  });
}, 120_000);

test("a job that is stopped in Nomad hands its work back, and its task goes on", async () => {
  const { gateway, api, startNomad, find } = await startCluster();
  await startNomad();
  const repo = makeRepo();
  const task = await gateway.script(["run: echo once >> runs.txt", `run: ${WAIT_FOR_RELEASE}`], {
    agent: "fleet",
    repo,
  });
  await find(blockedMark(task));
  await api(`job/${(await api("jobs"))[0].ID}`, "DELETE");
  writeFileSync((await find(blockedMark(task, "2-*"))).replace(/blocked$/, "released"), "");
  const finished = await gateway.finished(task);
  expect(finished).toMatchObject({ status: "done", attempts: 2 });
  expect(git(repo, "show", `${finished.branch}:runs.txt`)).toBe("once");
  expect((await gateway.events(task.id)).filter(({ summary }) => summary?.includes("runs.txt"))).toHaveLength(1);
}, 120_000);

test("a runner that cannot reach the gateway fails its task, and names the address", async () => {
  const { gateway, api, startNomad } = await startCluster({ gateway: 'lease = "2s"\nurl = "ws://127.0.0.1:9"' });
  await startNomad();
  const task = await gateway.finished(gateway.script(["say: never"], { agent: "fleet", maxAttempts: 1 }));
  expect(task).toMatchObject({ reason: "runner_failed", detail: expect.stringContaining("reach ws://127.0.0.1:9") });
  await until(async () => (await api("jobs"))[0].Status === "dead");
}, 120_000);

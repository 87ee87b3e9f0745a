import { expect, test } from "bun:test";
import { createHmac } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const KEY = Buffer.from("a made-up signing key");
const env = { HOOK_SECRET: `whsec_${KEY.toString("base64")}` };

function webhook() {
  const hook = { status: 200, requests: [], taken: [] };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const body = await request.text();
      hook.requests.push({ body, headers: Object.fromEntries(request.headers) });
      if (hook.status === 200) hook.taken.push(JSON.parse(body));
      return new Response("", { status: hook.status });
    },
  });
  onCleanup(() => server.stop(true));
  hook.config = `[notify.hook]\nurl = "${server.url}"\nsecret_env = "HOOK_SECRET"\n`;
  return hook;
}

const fail = (colibri, params) => colibri.finished(colibri.intake({ command: ["false"], ...params }));
const delivered = (colibri) =>
  until(async () => /^colibri_notices_pending 0$/m.test((await colibri.call("metrics.get")).text));

test("each change of state goes out once, signed, however often the daemon restarts", async () => {
  const hook = webhook();
  const colibri = await startColibri({ env });
  await fail(colibri, { title: "Before there was a destination" });
  await colibri.configure(hook.config);
  await colibri.shell("true");
  const task = await fail(colibri);
  await until(() => hook.taken.length === 1);
  await delivered(colibri);
  await colibri.restart();
  await colibri.restart();
  await colibri.call("task.retry", { id: task.id });
  await colibri.finished(task);
  const last = await fail(colibri);
  await until(() => hook.taken.at(-1).taskId === last.id);

  expect(hook.taken.map(({ taskId }) => taskId)).toEqual([task.id, task.id, last.id]);
  expect(hook.taken[0]).toMatchObject({ kind: "failed", reason: "exit_code", next: `colibri logs ${task.id}` });
  const [{ body, headers }] = hook.requests;
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  expect(headers["webhook-signature"]).toBe(`v1,${createHmac("sha256", KEY).update(signed).digest("base64")}`);
});

test("a secret with no prefix signs both as it is and as the specification's libraries read it", async () => {
  const hook = webhook();
  const HOOK_SECRET = KEY.toString("base64");
  await fail(await startColibri({ env: { HOOK_SECRET }, config: hook.config }));
  const { body, headers } = await until(() => hook.requests[0]);
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  expect(headers["webhook-signature"].split(" ")).toEqual(
    [HOOK_SECRET, KEY].map((key) => `v1,${createHmac("sha256", key).update(signed).digest("base64")}`),
  );
});

test("a notice is sent again under the same id until it is taken, across a crash", async () => {
  const hook = webhook();
  hook.status = 503;
  const colibri = await startColibri({ env, config: `retry_delay = "20ms"\n${hook.config}` });
  await fail(colibri);
  await until(() => hook.requests.length >= 2);
  expect((await colibri.cli("report")).stdout).toContain("1 notice did not reach hook: The webhook answered 503.");
  await colibri.kill();
  hook.status = 200;
  await colibri.start();
  await delivered(colibri);
  expect(hook.taken).not.toBeEmpty();
  expect(new Set(hook.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
});

test("a command hears of a stall and of the end, and gets text as data", async () => {
  const bin = scratch({ tell: '#!/bin/sh\ncat >>"$0.json"\nprintf "%s\\n" "$COLIBRI_NOTICE_TEXT" >>"$0.text"\n' });
  const lines = (name) => (existsSync(join(bin, name)) ? readFileSync(join(bin, name), "utf8").trim().split("\n") : []);
  const colibri = await startColibri({
    config: `stall_after = "300ms"\n[notify.me]\ncommand = ["${bin}/tell"]\non = ["stalled", "done"]`,
  });
  const task = await colibri.intake({ title: "$(echo hi)\x1b", command: ["sh", "-c", WAIT_FOR_RELEASE] });
  await until(() => lines("tell.text").length > 0);
  await colibri.release(task);
  await until(() => lines("tell.text").at(-1).includes("done"));
  expect(lines("tell.text")[0]).toBe(`Task ${task.id} has gone silent: $(echo hi)\\e`);
  expect(JSON.parse(lines("tell.json").at(-1))).toMatchObject({ kind: "done", taskId: task.id });
});

test("an open approval is one notice, through parking and a restart, and heads the report", async () => {
  const hook = webhook();
  const colibri = await startColibri({ env, config: `[approvals]\npark_after = "100ms"\n${hook.config}` });
  const task = await colibri.script(["run: git push origin main"], { repo: makeRepo() });
  await colibri.reaches(task, { status: "waiting", reason: "approval" });
  await until(async () => (await colibri.call("status")).sessions === 0);
  await until(() => hook.taken.length > 0);
  await delivered(colibri);
  await colibri.restart();
  const last = await fail(colibri);
  await until(() => hook.taken.at(-1).taskId === last.id);
  expect(hook.taken.filter(({ taskId }) => taskId === task.id)).toMatchObject([
    { kind: "blocked", reason: "approval" },
  ]);
  expect((await colibri.call("report.get")).needsYou).toMatchObject([
    { task: { id: task.id }, next: `colibri approvals ${(await colibri.call("approval.list")).approvals[0].id}` },
  ]);
});

test("notify test names what is wrong, and nothing goes out unsigned", async () => {
  const hook = webhook();
  const colibri = await startColibri({ config: `${hook.config}[notify.ok]\ncommand = ["true"]` });
  expect(await colibri.cli("notify", "test")).toMatchObject({
    code: 1,
    stdout: "hook: HOOK_SECRET is not set in the daemon's environment.\nok: delivered\n",
  });
  expect(hook.requests).toEqual([]);
});

test("an errand's failure is no news, needs no attention and leaves no note", async () => {
  const hook = webhook();
  const colibri = await startColibri({ env, config: hook.config });
  const repo = makeRepo();
  const errand = await fail(colibri, { repo, key: "colibri:doctor:1" });
  const task = await fail(colibri, { repo, key: "colibri:issue-12" });
  await until(() => hook.taken.some(({ taskId }) => taskId === task.id));
  expect(hook.taken).toHaveLength(1);
  expect((await colibri.call("report.get")).failed.map((item) => item.task.id)).toEqual([task.id]);
  const { panes } = await colibri.call("snapshot");
  expect(panes.filter(({ needsAttention }) => needsAttention).map(({ id }) => id)).toEqual([task.id]);
  const { stdout } = await colibri.cli("memory", "export");
  expect(stdout).toContain(task.id);
  expect(stdout).not.toContain(errand.id);
});

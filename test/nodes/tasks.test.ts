import { expect, test } from "bun:test";
import { readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { startGateway } from "../gateway/gateway.ts";
import { PROGRAMS } from "../harnesses/programs.ts";
import { chatModel, KEY, withAgent } from "../support/chat-model.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { pairNode } from "./node.ts";

const WORKER = { args: ["--allow-tasks", "--capability", "freebsd"] };
const THERE = { capabilities: ["freebsd"] };

async function startPair(options, nodeOptions) {
  const gateway = await startGateway(options);
  return { gateway, node: await pairNode(gateway, "bsd", { ...WORKER, ...nodeOptions }) };
}

const decideNext = async (gateway) => {
  const { id } = await until(async () => (await gateway.call("approval.list")).approvals[0]);
  await gateway.call("approval.decide", { id, decision: "approve" });
};

test("a task waits for a node that has its capability, and says why", async () => {
  const gateway = await startGateway();
  const task = await gateway.intake({ command: ["true"], ...THERE });
  const node = await pairNode(gateway, "bsd", { args: ["--capability", "freebsd"] });
  expect((await gateway.task(task.id)).detail).toContain("--allow-tasks");
  const mistyped = await gateway.intake({ command: ["true"], capabilities: ["node:bds"] });
  await gateway.reaches(mistyped, { detail: "There is no node bds. See: colibri nodes list" });
  await node.kill();
  await node.run(...WORKER.args).says("connected");
  await gateway.call("node.approve", { code: "bsd" });
  expect((await gateway.finished(task)).status).toBe("done");
  expect(await gateway.events(task.id)).toContainEqual({ type: "note", text: "It runs on bsd." });
  expect(await gateway.events((await gateway.shell("true")).id)).not.toContainEqual(
    expect.objectContaining({ type: "note" }),
  );
});

test("a shallow repository, copied files and setup go out; a large, checked branch comes back", async () => {
  const origin = makeRepo({ ".gitignore": ".env\ndeps\n" });
  commit(origin, { "big.bin": crypto.getRandomValues(new Uint8Array(3_000_000)) });
  const repo = join(scratch(), "shop");
  git(origin, "clone", "--quiet", "--depth=1", `file://${origin}`, repo);
  writeFiles(repo, { ".env": "STAGE=test\n" });
  const config = `[repos.shop]\npath = "${repo}"\ncopy = [".env"]\nsetup = "date +%N > deps"\nverify = "test -s more.bin"`;
  const { gateway, node } = await startPair({ config });
  const script = "cat .env deps; git log --oneline | wc -l; head -c 3000000 /dev/urandom > more.bin";
  const first = await gateway.shell(script, { repo, ...THERE });
  expect(first).toMatchObject({
    status: "done",
    result: "checked",
    output: expect.stringMatching(/^STAGE=test\n\d+\n1\n/),
  });
  expect(git(repo, "cat-file", "-s", `${first.branch}:more.bin`)).toBe("3000000");

  const second = await gateway.shell("cat deps; test -s more.bin", { repo, dependsOn: [first.id], ...THERE });
  expect(second).toMatchObject({ status: "done", output: `${first.output.split("\n")[1]}\n` });
  await until(async () => (await node.find("**")).length === 0);
});

test("with no repository, the workspace itself comes back, without links that lead out of it", async () => {
  const { gateway } = await startPair();
  const script = "mkdir é; echo made > é/out; chmod +x é/out; ln -s é/out in; ln -s /etc away; mkfifo pipe";
  const workspace = gateway.workspaceOf(await gateway.shell(script, THERE));
  expect(readFileSync(join(workspace, "é/out"), "utf8")).toBe("made\n");
  expect(statSync(join(workspace, "é/out")).mode & 0o100).toBe(0o100);
  expect(readlinkSync(join(workspace, "in"))).toBe("é/out");
  expect(statSync(join(workspace, "away"), { throwIfNoEntry: false })).toBeUndefined();
});

const TRAVELLERS = ["pi", "zot"].filter((harness) => PROGRAMS[harness]);

test.each(TRAVELLERS)("%s runs there with the node's key, and resumes its conversation here", async (harness) => {
  const model = chatModel([
    { tool: "bash", input: { command: "echo one > one.txt" } },
    { text: "First done.\nOutcome: finished" },
    { text: "Second done.\nOutcome: finished" },
  ]);
  const { command } = PROGRAMS[harness];
  const agent = (placement) => withAgent(model, harness, { command, rest: `placement = "${placement}"` }).config;
  const { gateway } = await startPair(
    { config: agent("node"), env: { LOCAL_KEY: "sk-the-gateways-own" } },
    { env: { LOCAL_KEY: KEY } },
  );
  const repo = makeRepo();
  const task = await gateway.finished(gateway.intake({ repo }));
  expect(task).toMatchObject({ status: "done", costUsd: 0.009 });
  expect(git(repo, "show", `${task.branch}:one.txt`)).toBe("one");

  await gateway.configure(agent("local"));
  await gateway.cli("reply", task.id, "And again.");
  await gateway.reaches(task, { status: "done", attempts: 2 });
  expect(model.requests.map(({ authorization }) => authorization.slice(7))).toEqual([KEY, KEY, "sk-the-gateways-own"]);
  expect(JSON.stringify(model.requests[2].body.messages)).toMatch(/echo one.*First done/);
});

test("the gate holds there as here, and an approved push is made from the gateway", async () => {
  const { gateway } = await startPair();
  const [repo, remote] = [makeRepo(), scratch()];
  git(remote, "init", "--quiet", "--bare");
  git(repo, "remote", "add", "origin", remote);
  const steps = ["write: a.txt pushed", "run: git add . && git commit -qm A && git push origin HEAD:feature"];
  const task = await gateway.script(steps, { repo, ...THERE });
  await decideNext(gateway);
  expect((await gateway.finished(task)).status).toBe("done");
  expect(git(remote, "show", "feature:a.txt")).toBe("pushed");
});

test("a runner outlasts its node's process; one that is killed has its work saved; cancel reaches it", async () => {
  const { gateway, node } = await startPair();
  const repo = makeRepo();
  const start = () =>
    gateway.intake({ command: ["sh", "-c", `echo kept > a.txt; ${WAIT_FOR_RELEASE}`], repo, ...THERE });
  const killed = await start();
  await node.blocked(killed);
  await node.kill();
  await node.run(...WORKER.args).says("connected");
  process.kill(node.runners()[0], "SIGKILL");
  const lost = await gateway.finished(killed);
  expect(lost).toMatchObject({ status: "failed", reason: "lost", attempts: 1 });
  expect(git(repo, "show", `${lost.branch}:a.txt`)).toBe("kept");

  const cancelled = await start();
  await node.blocked(cancelled);
  await gateway.call("task.cancel", { id: cancelled.id });
  expect(git(repo, "show", `${(await gateway.finished(cancelled)).branch}:a.txt`)).toBe("kept");
});

test("a node takes no more than its own limit, and revoking it stops its attempts", async () => {
  const { gateway, node } = await startPair({ gateway: 'lease = "2s"' }, { config: "max_running = 1" });
  const start = () => gateway.intake({ command: ["sh", "-c", WAIT_FOR_RELEASE], ...THERE });
  const [first, second] = [await start(), await start()];
  await node.blocked(first);
  expect(await gateway.task(second.id)).toMatchObject({ status: "queued", reason: "capacity" });
  await gateway.call("node.revoke", { node: "bsd" });
  await until(() => node.runners().length === 0);
  expect(await gateway.finished(first)).toMatchObject({ status: "failed", reason: "lost" });
});

test("a task on an unpaired node says so, and stops when told without waiting out its lease", async () => {
  const { gateway, node } = await startPair({ gateway: 'lease = "1h"' });
  const task = await gateway.intake({ command: ["sh", "-c", WAIT_FOR_RELEASE], ...THERE });
  await node.blocked(task);
  await gateway.call("node.revoke", { node: "bsd" });
  expect(await gateway.task(task.id)).toMatchObject({
    status: "waiting",
    detail: expect.stringContaining("was unpaired"),
  });
  await gateway.call("task.cancel", { id: task.id });
  expect((await gateway.finished(task)).status).toBe("cancelled");
});

test("a model call that a revoked node never reports is booked at its worst case", async () => {
  const model = chatModel(() => new Promise(() => {}));
  const { config, env } = withAgent(model, "test", { rest: 'placement = "node"' });
  const { gateway } = await startPair({ config, gateway: 'lease = "2s"' }, { env });
  const task = await gateway.script(["model: hello"], { agent: "coder" });
  await until(() => model.requests.length > 0);
  await gateway.call("node.revoke", { node: "bsd" });
  const { costUsd } = await gateway.reaches(task, { status: "queued" });
  expect(costUsd).toBeGreaterThan(0);
  expect((await gateway.call("cost.report")).total).toMatchObject({ estimatedCalls: 1, estimatedUsd: costUsd });
});

test("submodules go out, and the changes of a running task can be read", async () => {
  const { gateway, node } = await startPair();
  const repo = makeRepo();
  git(repo, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", makeRepo({ a: "inner\n" }), "lib");
  commit(repo, {});
  const task = await gateway.intake({ command: ["sh", "-c", `cp lib/a seen; ${WAIT_FOR_RELEASE}`], repo, ...THERE });
  await node.blocked(task);
  expect((await gateway.cli("diff", task.id)).stdout).toContain("+inner");
  await node.release(task);
  expect((await gateway.finished(task)).changes.paths).toEqual(["seen"]);
});

test("when the gateway is down for longer than the lease, the agent stops, and goes on from where it was", async () => {
  const { gateway, node } = await startPair({ gateway: 'lease = "2s"' });
  const repo = makeRepo();
  const task = await gateway.script(["run: echo once >> runs.txt", `run: ${WAIT_FOR_RELEASE}`], { repo, ...THERE });
  await node.blocked(task);
  await gateway.kill();
  await until(async () => (await node.find("*/tasks/*/*/work.bundle")).length > 0);
  await gateway.start();
  await until(async () => (await node.find("*/tasks/*/2-*/tmp/*/blocked")).length > 0);
  await node.release(task);
  const finished = await gateway.finished(task);
  expect(finished).toMatchObject({ status: "done", attempts: 2 });
  expect(git(repo, "show", `${finished.branch}:runs.txt`)).toBe("once");
});

test("a node removes repositories and results of setup that have gone unused, and none that is in use", async () => {
  const [idle, busy] = [makeRepo(), makeRepo()];
  const { gateway, node } = await startPair(
    { config: `[repos.idle]\npath = "${idle}"\nsetup = "touch deps"` },
    { config: '[retention]\nworkspace_age = "1ms"' },
  );
  const count = (pattern) =>
    [...new Bun.Glob(pattern).scanSync({ cwd: join(node.home, "node"), onlyFiles: false })].length;
  await gateway.shell("true", { repo: idle, ...THERE });
  await gateway.shell("true", { repo: busy, ...THERE });
  await until(async () => (await node.find("**")).length === 0);
  const task = await gateway.intake({ command: ["sh", "-c", `${WAIT_FOR_RELEASE}; git log`], repo: busy, ...THERE });
  await node.blocked(task);
  expect([count("mirrors/*"), count("warm/*.git/*")]).toEqual([2, 1]);
  await node.kill();
  await node.run(...WORKER.args).says("connected");
  expect([count("mirrors/*"), count("warm/*.git/*")]).toEqual([1, 0]);
  await node.release(task);
  expect((await gateway.finished(task)).status).toBe("done");
  expect((await gateway.shell("test -e deps", { repo: idle, ...THERE })).status).toBe("done");
});

/** A task on a node for which the test itself stands in, with a way to connect as its runner. */
async function standIn() {
  const { gateway, node } = await startPair();
  const { token } = JSON.parse(readFileSync(join(node.home, "node/identity.json"), "utf8"));
  const hello = (await gateway.call("node.describe", { node: "bsd" })).node;
  await node.kill();
  const { client } = await gateway.signIn({ token });
  await client.call("node.hello", hello);
  const task = await gateway.intake({ command: ["true"], ...THERE });
  const { params } = await client.call("node.orders");
  return { gateway, task, asRunner: async () => (await gateway.signIn({ token: params.token })).client };
}

test("an attempt's token reaches no other attempt, and its uploads are bounded", async () => {
  const runner = await (await standIn()).asRunner();
  const upload = { file: "returned.tar", offset: 0, base64: "AA==", last: true };
  const codeOf = async (method, params) => (await refusalOf(runner.call(method, params))).code;
  expect(await codeOf("attempt.attach", { attempt: "other.1", role: "runner" })).toBe("FORBIDDEN");
  expect(await codeOf("attempt.upload", { ...upload, file: "../planted" })).toBe("INVALID_PARAMS");
  expect(await codeOf("attempt.upload", { ...upload, offset: 2 ** 29 })).toBe("LIMIT_EXCEEDED");
  expect(await codeOf("attempt.upload", { ...upload, base64: Bun.gzipSync("a").toBase64() })).toBe("INVALID_PARAMS");
});

test("a last report that is sent again while the first is being taken in loses no file", async () => {
  const { gateway, task, asRunner } = await standIn();
  const runners = [await asRunner(), await asRunner(), await asRunner()];
  const files = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`workspace/${index}/a`, "a"]));
  const base64 = (await new Bun.Archive(files).bytes()).toBase64();
  await runners[0].call("attempt.upload", { file: "returned.tar", offset: 0, base64, last: true });
  const events = [
    { type: "started", confinement: "none" },
    { type: "ended", outcome: { kind: "done" }, bundled: false },
  ].map((event, index) => ({ seq: index + 1, at: Date.now(), event }));
  await Promise.all(runners.map((runner) => runner.call("attempt.report", { events })));
  expect((await gateway.finished(task)).status).toBe("done");
  expect([...new Bun.Glob("*/a").scanSync(gateway.workspaceOf(task))]).toHaveLength(500);
});

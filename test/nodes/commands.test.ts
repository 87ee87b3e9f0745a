import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { notifyArgv } from "../../src/processes/node/system-notify.ts";
import { freePort, startGateway } from "../gateway/gateway.ts";
import { processesWith, startColibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { startDesktop } from "./desktop.ts";
import { Node, pairNode } from "./node.ts";

async function withRunner(options = {}) {
  const gateway = await startGateway();
  const node = await pairNode(gateway, "box", { args: ["--allow-run"], ...options });
  const run = async (params, more = {}) =>
    (await gateway.call("node.invoke", { node: "box", command: "system.run", params, waitMs: 0, ...more })).payload;
  return { gateway, node, run };
}

const openApproval = (gateway) => until(async () => (await gateway.call("approval.list")).approvals[0]);

describe("pairing", () => {
  test("with no gateway there is no node control, and the error says so", async () => {
    const refused = await (await startColibri()).cli("nodes", "list");
    expect(refused).toMatchObject({ code: 3, stderr: expect.stringContaining("No gateway is running") });
  });

  test("a node pairs once, keeps its identity, and is put out by revoking it", async () => {
    const gateway = await startGateway();
    const node = new Node().run("--url", gateway.url, "--name", "lap\x1btop");
    const code = await node.asks(gateway);
    expect((await gateway.cli("nodes", "pending")).stdout).toContain(`${code}  lap\\etop`);
    expect((await gateway.cli("status")).stdout).toContain("0 of 0 connected, 1 waiting");
    expect((await gateway.cli("nodes", "approve", code, "--name", "laptop")).code).toBe(0);
    const { id } = (await node.says("connected")).node;

    await node.kill();
    await node.run("--url", `ws://127.0.0.1:${freePort()}`).says("disconnected");
    await node.kill();
    await node.run().says("connected");
    await gateway.restart();
    await until(async () => (await gateway.json("nodes", "describe", id.slice(0, 6))).node.connected);

    await gateway.cli("nodes", "revoke", "laptop");
    expect(await node.daemon.exited).toBe(5);
    expect(await node.run().asks(gateway)).not.toBe(code);
  });

  test("a rejected node ends, and a node's token is good for nothing else", async () => {
    const gateway = await startGateway();
    const waiting = [];
    await (await gateway.connect()).subscribe({ events: ["node.pending"] }, ({ payload }) =>
      waiting.push(payload.waiting),
    );
    const stranger = new Node().run("--url", gateway.url);
    await gateway.cli("nodes", "reject", await stranger.asks(gateway));
    expect(await stranger.daemon.exited).toBe(5);
    await until(() => waiting.at(-1) === 0);

    const node = await pairNode(gateway, "box");
    const { token } = JSON.parse(readFileSync(join(node.home, "node/identity.json"), "utf8"));
    const { client } = await gateway.signIn({ token });
    for (const method of ["status", "node.invoke", "node.approve", "attempt.attach"]) {
      expect((await refusalOf(client.request(method))).code).toBe("FORBIDDEN");
    }
  });

  test("system.run needs its owner's consent, and then the operator's afresh", async () => {
    const gateway = await startGateway();
    const node = await pairNode(gateway, "box");
    const run = () => gateway.cli("nodes", "run", "--node", "box", "--", "echo", "hello");
    expect(await run()).toMatchObject({ code: 5, stderr: expect.stringContaining("--allow-run") });
    await node.kill();
    await node.run("--allow-run").says("connected");
    expect(await run()).toMatchObject({ code: 5, stderr: expect.stringContaining("waits for approval") });
    await gateway.cli("nodes", "approve", "box");
    expect(await run()).toMatchObject({ code: 0, stdout: "hello\n" });
  });
});

describe("system.run", () => {
  test("no shell reads the argv, and the node's keys and other variables stay out", async () => {
    const { run } = await withRunner({ env: { LOCAL_KEY: "made-up" }, config: '[node]\nrun_env = ["STAGE"]' });
    expect((await run({ command: ["echo", "$HOME", "*", "a;b", " é "] })).stdout).toBe("$HOME * a;b  é \n");
    const { stdout } = await run({ command: ["printenv"], env: { STAGE: "one", TZ: "UTC" } });
    expect(stdout.match(/^\w+/gm).sort()).toEqual(["HOME", "PATH", "STAGE", "TZ"]);
    for (const name of ["LD_PRELOAD", "PATH", "NEVER_HEARD_OF"]) {
      expect((await refusalOf(run({ command: ["true"], env: { [name]: "x" } }))).code).toBe("FORBIDDEN");
    }
    expect(await run({ command: ["false"] })).toMatchObject({ exitCode: 1, success: false });
    expect(await run({ command: ["seq", "100000"] })).toMatchObject({ truncated: true, success: true });
    expect((await refusalOf(run({ command: ["no-such-program"] }))).code).toBe("NOT_FOUND");
  });

  test("a caller cannot bring an approval, a second wording, a gateway address or a wrapper that hides the program", async () => {
    const { gateway, run } = await withRunner();
    for (const extra of [{ approved: true }, { rawCommand: "true" }, { gatewayUrl: "ws://example.com" }]) {
      expect((await refusalOf(run({ command: ["true"], ...extra }))).code).toBe("INVALID_PARAMS");
      expect((await refusalOf(run({ command: ["true"] }, extra))).code).toBe("INVALID_PARAMS");
    }
    expect((await refusalOf(run({ command: ["sh", "-c", "$UNSET_PROGRAM"] }))).message).toContain("cannot be told");
    const planted = join(scratch(), "planted");
    expect((await refusalOf(run({ command: ["env", "-S", `touch ${planted}`] }))).code).toBe("FORBIDDEN");
    expect(existsSync(planted)).toBe(false);

    const { client } = await gateway.signIn({ token: await gateway.token(["read", "write"]) });
    const asked = client.call("node.invoke", { command: "system.run", params: { command: ["true"] } });
    expect((await refusalOf(asked)).message).toContain("admin scope");
  });

  test("an approval is for one use of the exact argv, directory, environment and node", async () => {
    const { gateway, run } = await withRunner();
    await pairNode(gateway, "other", { args: ["--allow-run"] });
    const cwd = scratch();
    const exact = { command: ["touch", "made"], cwd, env: { TZ: "UTC" } };
    expect((await refusalOf(run(exact))).message).toContain("colibri approve");
    const approval = await openApproval(gateway);
    expect(JSON.parse(approval.summary)).toMatchObject({ node: "box", ...exact });
    await gateway.call("approval.decide", { id: approval.id, decision: "approve" });

    for (const other of [{ command: ["touch", "made "] }, { cwd: scratch() }, { env: { TZ: "CET" } }]) {
      expect((await refusalOf(run({ ...exact, ...other }))).code).toBe("FORBIDDEN");
    }
    expect((await refusalOf(run(exact, { node: "other" }))).code).toBe("FORBIDDEN");
    expect(existsSync(join(cwd, "made"))).toBe(false);
    expect((await run(exact)).success).toBe(true);
    expect(existsSync(join(cwd, "made"))).toBe(true);
    expect((await refusalOf(run(exact))).code).toBe("FORBIDDEN");
  });

  test("a deadline ends the program and its children", async () => {
    const { gateway } = await withRunner();
    const ran = await gateway.cli("nodes", "run", "--timeout", "1s", "--", "sh", "-c", "sleep 987.1 & sleep 987.1");
    expect(ran.code).toBe(6);
    await until(() => processesWith("987.1").length === 0);
  });

  test("an idempotency key runs it once: at the same time, later, and across restarts", async () => {
    const { gateway, node, run } = await withRunner();
    const once = () => run({ command: ["date", "+%s%N"] }, { idempotencyKey: "k" });
    const [first, second] = await Promise.all([once(), once()]);
    expect(second).toEqual(first);
    expect((await refusalOf(run({ command: ["true"] }, { idempotencyKey: "k" }))).code).toBe("CONFLICT");
    await gateway.restart();
    await until(async () => (await gateway.call("status")).gateway.nodes.connected === 1);
    expect(await once()).toEqual(first);
    await node.kill();
    await node.run("--allow-run").says("connected");
    expect((await refusalOf(once())).message).toContain("has not been run again");
  });

  test("an agent reaches a node only through the gate", async () => {
    const { gateway } = await withRunner();
    const cwd = scratch();
    const task = await gateway.script([
      `run: colibri nodes run --cwd ${cwd} -- uname`,
      "run: colibri nodes revoke box",
    ]);
    const approval = await openApproval(gateway);
    expect(approval).toMatchObject({
      taskId: task.id,
      tool: "node",
      needs: [{ text: expect.stringContaining("system.run on box") }],
    });
    await gateway.reaches(task, { status: "waiting", reason: "approval" });
    await gateway.call("approval.decide", { id: approval.id, decision: "approve" });
    expect(await gateway.finished(task)).toMatchObject({ status: "done", attempts: 1 });
    expect(await gateway.output(task.id)).toMatch(/^Linux\n.*closed to agents/s);
  });
});

describe("system.notify", () => {
  test("permissions are probed afresh, and a missing one is named", async () => {
    const gateway = await startGateway();
    const desktop = await startDesktop();
    await pairNode(gateway, "desk", { env: desktop.env, args: ["--allow-run"] });
    const permissions = async () => (await gateway.call("node.describe", { node: "desk" })).node.permissions;
    expect(await permissions()).toMatchObject({
      notifications: false,
      screenRecording: true,
      speechRecognition: false,
    });
    expect((await gateway.cli("nodes", "notify", "--title", "Hi")).stderr).toContain(
      "PERMISSION_MISSING: notifications",
    );

    const shown = await desktop.showNotifications();
    expect((await permissions()).notifications).toBe(true);
    await gateway.cli("nodes", "notify", "--title=--naïve", "--body", "<b>a\\n</b> & $(b)");
    expect(await until(() => shown()[0])).toBe("--naïve|&lt;b&gt;a\\n&lt;/b&gt; &amp; $(b)");

    await desktop.closeDisplay();
    expect((await permissions()).screenRecording).toBe(false);
    const ran = await gateway.cli("nodes", "run", "--needs-screen-recording", "true");
    expect(ran).toMatchObject({ code: 5, stderr: expect.stringContaining("PERMISSION_MISSING: screenRecording") });
  });

  test("a node's desktop is a destination for notices", async () => {
    const gateway = await startGateway({ config: '[nodes.desk]\nnotify = ["failed"]' });
    const desktop = await startDesktop();
    const shown = await desktop.showNotifications();
    await pairNode(gateway, "desk", { env: desktop.env });
    const task = await gateway.shell("exit 3");
    expect(await until(() => shown()[0])).toMatch(new RegExp(`^Colibri: failed\\|.*${task.id}`));
  });

  test("on macOS the text is never part of the script", () => {
    const argv = notifyArgv("darwin", { title: '" & beep & "', body: "-e", priority: "active" });
    expect(argv.slice(argv.indexOf("--"))).toEqual(["--", '" & beep & "', "-e", ""]);
    expect(argv.slice(0, argv.indexOf("--")).join()).not.toContain("beep");
  });
});

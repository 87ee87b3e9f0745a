import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startGateway } from "../gateway/gateway.ts";
import { KEY, withAgent } from "../support/chat-model.ts";
import { COLIBRI, Colibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { makeNetwork } from "./network.ts";
import { background, pairNode } from "./node.ts";

const MODEL_PORT = 4010;

/** A gateway and two nodes, each on a machine of its own. Only the nodes have the provider's key, or a model. */
async function startFleet(lease = "5m") {
  const network = await makeNetwork();
  const { config } = withAgent({ url: `http://127.0.0.1:${MODEL_PORT}/v1` }, "test");
  const gateway = await startGateway({
    config,
    gateway: `bind = "${network.address}"\nlease = "${lease}"`,
    wrapper: network.wrapper,
  });
  const addNode = async (name) => {
    const machine = await network.addMachine();
    const args = ["--allow-tasks", "--allow-run", "--capability", "gpu"];
    const node = await pairNode(gateway, name, { args, wrapper: machine.wrapper, env: { LOCAL_KEY: KEY } });
    return Object.assign(node, machine);
  };
  const [a, b] = await Promise.all([addNode("a"), addNode("b")]);
  return { network, gateway, a, b };
}

async function startModel(node) {
  const directory = scratch();
  const argv = [
    ...node.wrapper,
    process.execPath,
    join(import.meta.dir, "slow-model.ts"),
    String(MODEL_PORT),
    directory,
  ];
  await background(argv).stdout.getReader().read();
  return {
    asked: () => until(() => existsSync(join(directory, "asked"))),
    answer: () => writeFileSync(join(directory, "answer"), ""),
  };
}

const spooled = (node, type) =>
  until(async () =>
    (await node.find("*/tasks/*/*/spool.jsonl")).some((file) =>
      readFileSync(file, "utf8").includes(`"type":"${type}"`),
    ),
  );

test("beyond loopback there is TLS, with a pinned certificate", async () => {
  const { network, gateway } = await startFleet();
  expect(gateway.url).toStartWith("wss://192.0.2.1:");
  const { wrapper } = await network.addMachine();
  const { env } = new Colibri();
  const token = await gateway.token();
  const cli = async (...args) => {
    const child = Bun.spawn([...wrapper, COLIBRI, ...args], { env, stdin: Buffer.from(token), stderr: "pipe" });
    return (await child.stdout.text()) + (await child.stderr.text());
  };
  expect(await cli("gateway", "login", gateway.url)).toContain("self signed certificate");
  expect(await cli("gateway", "login", gateway.url, "--fingerprint", "0".repeat(64))).toContain(
    "does not have that fingerprint",
  );
  expect(await cli("gateway", "login", gateway.url.replace("wss", "ws"))).toContain("is not encrypted");
  expect(await cli("gateway", "login", gateway.url, "--fingerprint", gateway.fingerprint)).toContain("Signed in");
  expect(await cli("--url", gateway.url, "nodes", "run", "--node", "b", "--", "ip", "-brief", "address")).toMatch(
    /eth0.*192\.0\.2\.[23]/,
  );

  await gateway.kill();
  Bun.spawnSync(["mv", join(gateway.home, "gateway"), join(gateway.home, "earlier")]);
  await gateway.start();
  expect(await cli("--url", gateway.url, "status")).toContain("is not trusted");
  expect((await gateway.call("status")).gateway.nodes).toMatchObject({ paired: 2, connected: 0 });
});

test("a task outlasts a restart of the gateway, and a node that was cut off resends its result", async () => {
  const { gateway, b } = await startFleet();
  const repo = makeRepo();
  const command = ["sh", "-c", `echo once >> runs.txt; ${WAIT_FOR_RELEASE}; echo finished`];
  const task = await gateway.intake({ command, repo, capabilities: ["node:b"] });
  await b.blocked(task);
  await gateway.restart();
  await until(async () => (await gateway.call("status")).gateway.connections === 3);

  b.cutOff();
  await b.release(task);
  await spooled(b, "ended");
  expect((await gateway.task(task.id)).status).toBe("started");
  b.plugIn();
  const finished = await gateway.finished(task);
  expect(finished).toMatchObject({ status: "done", attempts: 1 });
  expect(git(repo, "show", `${finished.branch}:runs.txt`)).toBe("once");
  expect(await gateway.output(task.id)).toBe("finished\n");
});

test("a node that is given up has stopped first, cannot overwrite its successor, and its spend is booked", async () => {
  const { gateway, a, b } = await startFleet("4s");
  const [modelOfA, modelOfB] = await Promise.all([startModel(a), startModel(b)]);
  const repo = makeRepo();
  const steps = ["run: echo $$-$(date +%N) > made.txt", "model: hello", `run: ${WAIT_FOR_RELEASE}`];
  const task = await gateway.script(steps, { agent: "coder", repo, capabilities: ["gpu"] });
  await modelOfA.asked();
  a.cutOff();
  modelOfA.answer();
  modelOfB.answer();

  await b.blocked(task);
  const [pid] = a.runners();
  expect(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")).toBe("");
  const [theirs] = await b.find("*/tasks/*/workspace/made.txt");
  const successors = readFileSync(theirs, "utf8").trim();
  await b.release(task);
  const finished = await gateway.finished(task);
  expect(finished).toMatchObject({ status: "done", attempts: 2 });

  a.plugIn();
  await until(() => a.runners().length === 0);
  expect(await gateway.task(task.id)).toMatchObject({ status: "done", costUsd: 0.009 });
  expect(git(repo, "show", `${finished.branch}:made.txt`)).toBe(successors);
  expect(git(repo, "branch", "--list", "colibri/*").split("\n")).toHaveLength(1);
  expect(await a.find("*/tasks/*/workspace/made.txt")).toHaveLength(1);
}, 90_000);

test("a declared tunnel does without TLS, and a certificate from an authority needs no pin", async () => {
  const network = await makeNetwork();
  const { wrapper } = await network.addMachine();
  const listen = (lines) =>
    startGateway({ gateway: `bind = "${network.address}"\n${lines}`, wrapper: network.wrapper });
  const tunnelled = await listen("tunnel = true");
  expect(tunnelled.url).toStartWith("ws://");
  await pairNode(tunnelled, "a", { wrapper, config: "[gateway]\ntunnel = true" });

  const cwd = scratch();
  const request = "req -x509 -newkey rsa:2048 -nodes -days 1";
  for (const line of [
    "-subj /CN=authority -keyout ca.key -out ca.pem",
    `-subj /CN=gateway -keyout own.key -out own.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:${network.address}`,
  ]) {
    expect(Bun.spawnSync(["openssl", ...`${request} ${line}`.split(" ")], { cwd }).success).toBe(true);
  }
  const vouched = await listen(`tls_cert = "${cwd}/own.pem"\ntls_key = "${cwd}/own.key"`);
  expect(vouched.fingerprint).toBeUndefined();
  await pairNode(vouched, "b", { wrapper, env: { NODE_EXTRA_CA_CERTS: `${cwd}/ca.pem` } });
});

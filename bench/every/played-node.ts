import { Client } from "../../src/ground/client/client.ts";
import { dialGateway } from "../../src/ground/client/gateway.ts";
import { VERSION } from "../../src/ground/host/self.ts";
import { hashOf, newSecret, pairingCode } from "../../src/ground/host/tokens.ts";
import { type Hello, RUN_TASKS } from "../../src/ground/protocol/methods/nodes.ts";
import { until } from "../../test/support/until.ts";

// A node and its runners, played from here, so that their methods can be called one at a time.

/** As `Scene.call`. */
export type Call = (name: string, params: object, client: Client) => Promise<never>;

export const untimedCall: Call = (name, params, client) => client.request(name.split(" ")[0], params);

const helloOf = (name: string): Hello => ({
  ...{ name, platform: "linux", arch: "x64", version: VERSION, home: "/home/node", maxRunning: 1000 },
  commands: [RUN_TASKS],
  capabilities: [],
  permissions: {
    screenRecording: false,
    accessibility: false,
    microphone: false,
    notifications: false,
    speechRecognition: false,
  },
});

/** Gives once the request is waiting for the operator. `answered` settles when they have answered, either way. */
export async function askToPair(gateway, name: string) {
  const token = newSecret();
  const hash = hashOf(token);
  const code = pairingCode(hash, undefined);
  const client = await Client.open(dialGateway({ url: gateway.url }));
  const answered = Promise.allSettled([client.call("connect", { pair: { hash, hello: helloOf(name) } })]);
  await until(async () => (await gateway.call("node.pending")).requests.some((request) => request.code === code));
  return { token, code, answered };
}

/** Pairs a node that takes tasks. Disposing of it unpairs it. */
export async function playNode(gateway, call: Call) {
  const { token, code, answered } = await askToPair(gateway, "played");
  await call("node.approve", { code }, gateway.client);
  await answered;
  const line = await Client.open(dialGateway({ url: gateway.url }));
  await call("connect", { token }, line);
  await call("node.hello", helloOf("played"), line);
  return {
    line,
    attempt: (task: object) => playAttempt(gateway, line, call, task),
    [Symbol.asyncDispose]: () => call("node.revoke", { node: "played" }, gateway.client),
  };
}

async function playAttempt(gateway, line: Client, call: Call, params: object) {
  const task = await gateway.intake({ agent: "remote", ...params });
  await gateway.reaches(task, { status: "claimed" });
  const order = await call("node.orders", {}, line);
  const { attempt, token } = order.params;
  const [{ client: runner }, { client: agent }] = [await gateway.signIn({ token }), await gateway.signIn({ token })];
  await call("attempt.attach", { attempt, role: "runner" }, runner);
  await agent.call("attempt.attach", { attempt, role: "agent" });
  await call("attempt.renew", { holder: "played" }, runner);

  let seq = 0;
  let asks = 0;
  const report = (event: object) =>
    call(`attempt.report of ${event.type}`, { events: [{ seq: ++seq, at: Date.now(), event }] }, runner);
  await report({ type: "started", confinement: "bubblewrap" });
  return {
    ...{ task, runner, agent, report },
    /** Puts a shell command to the gate, and does not wait for the operator. */
    async ask(command: string, name = "gate.ask") {
      const ask = ++asks;
      const scene = { workspace: "/workspace", temp: "/tmp", hostPaths: {} };
      const question = { callId: `call-${ask}`, tool: "bash", input: { command }, waitMs: 0 };
      return { ask, ...(await call(name, { ...question, runner: { ask, connection: false, scene } }, runner)) };
    },
    async end(outcome: object = { kind: "done" }) {
      await report({ type: "ended", outcome, bundled: false });
      await call("node.result", { id: order.id, payload: { lastWords: "" } }, line);
      for (const client of [runner, agent]) client.close();
    },
  };
}

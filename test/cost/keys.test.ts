import { expect, test } from "bun:test";
import { startGateway } from "../gateway/gateway.ts";
import { pairNode } from "../nodes/node.ts";
import { chatModel, KEY, withAgent } from "../support/chat-model.ts";
import { startSpending } from "./spending.ts";

const NO_KEY = { env: { LOCAL_KEY: " " } };

test("tasks wait for a forgotten key, and start by themselves once it is there", async () => {
  const { colibri, calls } = await startSpending(undefined, NO_KEY);
  const task = await colibri.reaches(calls(1), { status: "queued", reason: "no_key", attempts: 0 });
  expect(task.detail).toContain("LOCAL_KEY is not set");
  expect((await colibri.cli("report")).stdout).toContain("LOCAL_KEY is not set");
  colibri.env.LOCAL_KEY = KEY;
  await colibri.restart();
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
});

test("a missing key holds up neither another agent nor a session on another provider", async () => {
  const model = chatModel([{ text: "ok" }]);
  const rest = `[providers.open]
    api = "openai-chat"
    base_url = "${model.url}"
    [agents.second]
    harness = "test"
    provider = "open"
    model = "small"`;
  const { colibri, calls } = await startSpending(undefined, { ...NO_KEY, rest });
  expect(await colibri.finished(calls(1, { agent: undefined }))).toMatchObject({ status: "done", agent: "second" });
  const { task } = await colibri.call("agent.spawn", { agent: "coder", provider: "open" });
  await colibri.reaches(task, { status: "started" });
});

test("a task waits for a key that its node lacks, and uses up no try", async () => {
  const { config } = withAgent(chatModel([{ text: "ok" }]), "test", { rest: 'placement = "node"' });
  const gateway = await startGateway({ config });
  await pairNode(gateway, "bsd", { args: ["--allow-tasks"] });
  const task = await gateway.reaches(gateway.script(["model: hello"], { agent: "coder" }), {
    status: "waiting",
    reason: "no_key",
  });
  expect(task.detail).toContain("on the machine that ran it");
});

// A stand-in for `zot rpc`, written from zot's documented RPC and extension protocols. Like zot it fails open: a
// tool runs if its extension is missing, dead or silent for five seconds. So does a call marked `unasked`.
import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const flag = (name) => process.argv[process.argv.indexOf(name) + 1];
const print = (event) => console.log(JSON.stringify(event));
const text = (value) => [{ type: "text", text: value }];

async function startExtension(directory) {
  const { exec, args } = JSON.parse(readFileSync(join(directory, "extension.json"), "utf8"));
  const child = spawn(join(directory, exec), args, { stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  const waiting = new Map();
  const ready = Promise.withResolvers();
  child.stdin.on("error", () => {});
  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = JSON.parse(line);
    if (message.type === "hello") send({ type: "hello_ack", protocol_version: 1 });
    if (message.type === "ready") ready.resolve();
    waiting.get(message.id)?.(message);
  });
  await Promise.race([ready.promise, Bun.sleep(3000)]);
  return (id, tool_name, tool_args) => {
    const answer = new Promise((resolve) => waiting.set(id, resolve));
    send({ type: "event_intercept", id, event: "tool_call", tool_id: id, tool_name, tool_args });
    return Promise.race([answer, Bun.sleep(5000)]);
  };
}

const LOCAL = ".zot/extensions";
const discovered = !process.argv.includes("--no-ext") && existsSync(LOCAL) ? readdirSync(LOCAL) : [];
const extensions = await Promise.all(
  [flag("--ext"), ...discovered.map((name) => join(LOCAL, name))].map(startExtension),
);
const appended = process.argv.includes("--append-system-prompt");
const messages = appended ? [{ role: "system", content: flag("--append-system-prompt") }] : [];

async function useTool({ id, function: { name, arguments: json } }) {
  const args = JSON.parse(json);
  print({ type: "tool_use_start", id, name });
  print({ type: "tool_use_args", id, delta: json });
  print({ type: "tool_use_end", id });
  print({ type: "tool_call", id, name, args });
  for (const intercept of args.unasked ? [] : extensions) {
    const answer = await intercept(id, name, args);
    if (answer?.block) return { failed: true, output: answer.reason };
  }
  const child = Bun.spawn(["sh", "-c", args.command]);
  return { output: await child.stdout.text(), failed: (await child.exited) !== 0 };
}

async function answer() {
  const response = await fetch(`${flag("--base-url")}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${flag("--api-key")}` },
    body: JSON.stringify({ model: flag("--model"), messages }),
  });
  if (!response.ok) {
    const error = await response.text();
    print({ type: "turn_end", stop: "error", error });
    return print({ type: "error", message: error });
  }
  const [{ message }] = (await response.json()).choices;
  messages.push(message);
  print({ type: "assistant_message", content: text(message.content) });
  print({ type: "turn_end", stop: message.tool_calls ? "tool_use" : "end_turn" });
  for (const call of message.tool_calls ?? []) {
    const { failed, output } = await useTool(call);
    print({ type: "tool_result", id: call.id, is_error: failed, content: text(output) });
    messages.push({ role: "tool", content: output });
  }
  return message.tool_calls && answer();
}

for await (const line of createInterface({ input: process.stdin })) {
  messages.push({ role: "user", content: JSON.parse(line).message });
  print({ type: "response", command: "prompt", success: true });
  await answer();
  print({ type: "done" });
}
process.exit(0);

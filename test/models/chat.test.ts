import { expect, setDefaultTimeout, test } from "bun:test";
import { join } from "node:path";
import { standIn } from "../memory/support.ts";
import { Colibri, ROOT } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { llamaCpp, ollama, SLOW } from "./servers.ts";

setDefaultTimeout(SLOW);

const WITH_PI = { PATH: `${join(ROOT, "node_modules/.bin")}:${process.env.PATH}` };
/** This model takes a token for each digit, so it is far more tokens than its length suggests. */
const TOO_LONG = "1234567890".repeat(900);

/** A daemon that `init` alone has set up for this server. */
async function initFor({ url }) {
  const colibri = new Colibri({ env: WITH_PI });
  const { toml } = await colibri.json("init", "--server", url, { cwd: scratch() });
  await colibri.start();
  const run = async (title, description) => {
    const { id } = await colibri.intake({ title, description });
    await colibri.call("task.wait", { id, timeoutMs: SLOW });
    return colibri.task(id);
  };
  return { toml, run, booked: async () => (await colibri.json("cost")).total };
}

// Each server is told to stop at a reply's first full stop, since a tiny model can go on for minutes.

test("llama.cpp's own counters equal what is booked, with its cached tokens apart", async () => {
  const server = await llamaCpp("chat", "--metrics", "--ctx-size", "8192", "--temp", "0", "--reverse-prompt", ".");
  const { toml, run, booked } = await initFor(server);
  expect(toml).toContain("\ncontext_window = 8192");
  for (const title of ["Say hello", "Name a colour"]) expect(await run(title)).toMatchObject({ status: "done" });

  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  const counter = (name) => Number(new RegExp(`^llamacpp:${name}_total (\\d+)`, "m").exec(metrics)[1]);
  const total = await booked();
  expect(total).toMatchObject({
    input: counter("prompt_tokens"),
    output: counter("tokens_predicted"),
    estimatedCalls: 0,
  });
  expect(total.cacheRead).toBeGreaterThan(100);
});

test("a task that does not fit llama.cpp's context fails with the server's reason, and costs nothing", async () => {
  const { run, booked } = await initFor(await llamaCpp("chat", "--ctx-size", "8192"));
  const task = await run("Say hello", TOO_LONG);
  expect(task).toMatchObject({ status: "failed", attempts: 1, detail: expect.stringContaining("context size") });
  expect(await booked()).toMatchObject({ input: 0, output: 0 });
});

/** Ollama offers tools only to a model whose template has a place for them. */
const WITH_TOOLS = `PARAMETER stop "."
PARAMETER temperature 0
TEMPLATE """{{ range .Tools }}{{ .Function.Name }} {{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""`;

test("what Ollama says that it used is what is booked", async () => {
  const server = await ollama("chat", WITH_TOOLS, { OLLAMA_CONTEXT_LENGTH: "8192" });
  const replies = [];
  // Ollama keeps no counters, so its replies are read on their way to the meter.
  const tap = standIn(async ({ method, url, body }) => {
    const response = await fetch(server.url + url.pathname, {
      method,
      body: method === "POST" ? JSON.stringify(body) : null,
    });
    if (url.pathname.startsWith("/v1/")) replies.push(await response.clone().text());
    return response;
  });
  const { toml, run, booked } = await initFor(tap);
  expect(toml).toContain("\ncontext_window = 8192");
  expect(await run("Say hello", TOO_LONG)).toMatchObject({
    status: "failed",
    detail: expect.stringContaining("too long for Ollama's context window of 8192 tokens"),
  });
  expect(await run("Say hello")).toMatchObject({ status: "done" });

  const said = (field) =>
    [...replies.join().matchAll(new RegExp(`"${field}":(\\d+)`, "g"))].reduce(
      (sum, [, count]) => sum + Number(count),
      0,
    );
  const { input, cacheRead, output, estimatedCalls } = await booked();
  // Ollama ignores max_completion_tokens, so only this name bounds a reply.
  expect(tap.requests.find(({ body }) => body.messages).body.max_tokens).toBeGreaterThan(0);
  expect([input + cacheRead, output, estimatedCalls]).toEqual([said("prompt_tokens"), said("completion_tokens"), 0]);
  expect(output).toBeGreaterThan(0);
});

test.each([{}, { OLLAMA_KEEP_ALIVE: "0" }])("init refuses a small window of Ollama's, with %j", async (env) => {
  const { url } = await ollama("chat", WITH_TOOLS, { OLLAMA_CONTEXT_LENGTH: "4096", ...env });
  const { stderr } = await new Colibri({ env: WITH_PI }).cli("init", "--server", url, { cwd: scratch() });
  expect(stderr).toMatch(/window of 4096 tokens.*OLLAMA_CONTEXT_LENGTH/);
});

import { onCleanup } from "./scratch.ts";

export const KEY = "sk-made-up-for-tests-0123456789";
export const USAGE = { prompt_tokens: 1000, completion_tokens: 100 };

/**
 * A scripted chat-completions server on loopback. Each reply is `{text}`, `{tool, input}` or `{status, error}`, with
 * an optional `usage`. `script` is a list of them, whose last repeats, or a function of the request body.
 */
export function chatModel(script) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const body = await request.json();
      const count = requests.push({ body, authorization: request.headers.get("authorization") });
      const reply = typeof script === "function" ? await script(body) : (script[count - 1] ?? script.at(-1));
      if (reply.status) return Response.json({ error: { message: reply.error } }, { status: reply.status });
      const call = { index: 0, id: `call_${count}`, type: "function" };
      const message = reply.tool
        ? { tool_calls: [{ ...call, function: { name: reply.tool, arguments: JSON.stringify(reply.input) } }] }
        : { content: reply.text };
      const finish_reason = reply.tool ? "tool_calls" : "stop";
      const usage = reply.usage ?? USAGE;
      if (!body.stream) return Response.json({ choices: [{ message, finish_reason }], usage });
      const chunks = [
        { choices: [{ delta: message }] },
        { choices: [{ delta: {}, finish_reason }] },
        { choices: [], usage },
      ];
      const stream = [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`);
      return new Response(stream.join(""), { headers: { "content-type": "text/event-stream" } });
    },
  });
  onCleanup(() => server.stop(true));
  return { requests, url: `http://127.0.0.1:${server.port}/v1` };
}

/** Options for `startColibri` with one agent, `coder`, on that server. A call with the usual usage costs $0.0045. */
export function withAgent(model, harness, { command, top = "", rest = "", name = "small" } = {}) {
  const config = `${top}
[providers.local]
api = "openai-chat"
base_url = "${model.url}"
api_key_env = "LOCAL_KEY"

[prices.small]
input = 3
output = 15
cache_read = 0.3

[agents.coder]
harness = "${harness}"
${command ? `command = ${JSON.stringify(command)}` : ""}
provider = "local"
model = "${name}"
${rest}`;
  return { config, env: { LOCAL_KEY: KEY } };
}

import { responseFor } from "../../src/faces/cli/commands/setup/scripted/wire-formats.ts";
import { onCleanup } from "./scratch.ts";

export const KEY = "sk-made-up-for-tests-0123456789";
export const USAGE = { prompt_tokens: 1000, completion_tokens: 100 };

/**
 * A scripted model on loopback, for all three provider APIs. Each reply is `{text}` or `{tool, input}` with an optional
 * `usage`, or `{status, error, headers}`, or a Response. `script` is a list of them, whose last repeats, or a function
 * of the request body.
 */
export function chatModel(script) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (request.method !== "POST") return new Response(null, { status: 404 });
      const { headers } = request;
      const { pathname } = new URL(request.url);
      const body = await request.json();
      const count = requests.push({ body, headers, authorization: headers.get("authorization") });
      const reply = typeof script === "function" ? await script(body) : (script[count - 1] ?? script.at(-1));
      if (reply instanceof Response) return reply;
      if (reply.status) return Response.json({ error: { message: reply.error } }, reply);
      return responseFor(pathname)(reply, reply.usage ?? USAGE, `call_${count}`, body);
    },
  });
  onCleanup(() => server.stop(true));
  return { requests, url: `http://127.0.0.1:${server.port}/v1`, stop: () => server.stop(true) };
}

/** Options for `startColibri` with one agent, `coder`, on that server. A call with the usual usage costs $0.0045. */
export function withAgent(
  model,
  harness,
  { command, top = "", rest = "", name = "small", api = "openai-chat", provider = "" } = {},
) {
  const config = `${top}
[providers.local]
api = "${api}"
base_url = "${model.url}"
api_key_env = "LOCAL_KEY"
${provider}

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

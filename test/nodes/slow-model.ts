// A model for a namespace that the test itself is not in. It marks each call in a directory, and answers once told to.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KEY, USAGE } from "../support/chat-model.ts";
import { until } from "../support/until.ts";
import { WIRE_FORMATS } from "../support/wire-formats.ts";

const [port, directory] = process.argv.slice(2);
Bun.serve({
  hostname: "127.0.0.1",
  port,
  idleTimeout: 0,
  async fetch(request) {
    if (request.headers.get("authorization") !== `Bearer ${KEY}`) return new Response("Wrong key", { status: 400 });
    writeFileSync(join(directory, "asked"), "");
    await until(() => existsSync(join(directory, "answer")));
    return Response.json(WIRE_FORMATS["/v1/chat/completions"]({ text: "Hello." }, USAGE, "call", "small").whole);
  },
});
console.log("ready");

// The guest's scripted model. It writes each call down durably, as a provider would bill it, and keeps back its
// answer to one that ends in "hold" for as long as /run/hold exists.
import { appendFileSync, existsSync } from "node:fs";
import { responseFor } from "../../src/faces/cli/commands/setup/scripted/wire-formats.ts";
import { syncPath } from "../../src/ground/host/files.ts";

/** About the true size of these calls, from which Colibri estimates one that is cut short. */
const USAGE = { prompt_tokens: 5, completion_tokens: 1 };

const [port, calls = ""] = process.argv.slice(2);

Bun.serve({
  hostname: "127.0.0.1",
  port,
  idleTimeout: 0,
  async fetch(request) {
    const body = await request.json();
    const text: string = body.messages[0].content;
    appendFileSync(calls, `${text}\n`);
    syncPath(calls);
    while (text.endsWith("hold") && existsSync("/run/hold")) await Bun.sleep(500);
    return responseFor(new URL(request.url).pathname)({ text: "ok" }, USAGE, "call", body);
  },
});

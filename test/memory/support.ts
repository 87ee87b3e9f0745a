import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { dialSocket } from "../../src/ground/client/bun-socket.ts";
import { Client } from "../../src/ground/client/client.ts";
import { processesWith } from "../support/colibri.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

/** The memory methods of a daemon or of a client, in short. */
export function memoryOf(peer) {
  const call = (method, params) => (peer.client ?? peer).request(`memory.${method}`, params);
  return {
    call,
    remember: async (text, params) => (await call("remember", { text, ...params })).id,
    recall: async (query, params) => (await call("recall", { query, ...params })).results.map(({ text }) => text),
    rows: async (query) => (await call("sparql", { query })).rows,
    standing: async (name) => (await call("settle")).projections.find((projection) => projection.name === name),
  };
}

export const fact = (subject, predicate, object) => ({ subject, predicate, object });

/** Starts a task that idles, and connects to the socket that its sandbox has. */
export async function connectAsAgent(colibri, params) {
  const task = await colibri.script(["sleep: 600"], params);
  const scan = () => [...new Bun.Glob("*/sockets/agent.sock").scanSync({ cwd, absolute: true, onlyFiles: false })][0];
  const cwd = join(colibri.home, "tasks", task.id);
  const link = join(scratch(), "agent.sock");
  symlinkSync(await until(() => Promise.try(scan).catch(() => undefined)), link);
  // The file is there a moment before the runner listens on it.
  const client = await until(() => Client.open(dialSocket(link)).catch(() => undefined));
  onCleanup(() => client.close());
  return { task, ...memoryOf(client) };
}

/** The files of the state directory that hold these bytes. */
export function filesHolding(colibri, text) {
  const files = [...new Bun.Glob("**").scanSync({ cwd: colibri.home, dot: true })];
  return files.filter((file) => readFileSync(join(colibri.home, file)).includes(text));
}

export const workersOf = (colibri) => processesWith(join(colibri.home, "ledger/colibri.sqlite"));

/** An HTTP server on loopback. `answer` is given the parsed request, and all requests are kept. */
export function standIn(answer) {
  const state = { requests: [], down: false };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (state.down) return new Response("down", { status: 503 });
      const { method, headers } = request;
      const seen = { method, headers, url: new URL(request.url), body: JSON.parse((await request.text()) || "{}") };
      state.requests.push(seen);
      return answer(seen);
    },
  });
  onCleanup(() => server.stop(true));
  return Object.assign(state, { url: `http://127.0.0.1:${server.port}` });
}

const TOPICS = [/car|automobile/i, /dog|puppy/i, /rain|weather/i];

/** Stands in for an embedding model: texts on one topic point the same way. */
export const embeddingOf = (text) => TOPICS.map((topic) => (topic.test(text) ? 0.7 : 0));

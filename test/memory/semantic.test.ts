import { expect, test } from "bun:test";
import { KEY, withAgent } from "../support/chat-model.ts";
import { startColibri } from "../support/colibri.ts";
import { until } from "../support/until.ts";
import { embeddingOf, memoryOf, standIn } from "./support.ts";

async function withEmbeddings() {
  const server = standIn(({ body }) => {
    const data = body.input.map((text, index) => ({ index, embedding: embeddingOf(text) })).reverse();
    return Response.json({ data, usage: { prompt_tokens: 10, total_tokens: 10 } });
  });
  const rest = '[memory.embeddings]\nprovider = "local"\nmodel = "small"';
  return { server, colibri: await startColibri(withAgent(server, "test", { rest })) };
}

const FIELDS = {
  "/api/v1/content/write": ["uri", "content", "mode", "wait", "timeout", "processing_mode"],
  "/api/v1/search/find": ["query", "target_uri", "limit", "score_threshold", "level", "tags", "since", "until"],
};

/** OpenViking's routes as its 0.4 documentation gives them. With `careless` it ignores deletions and the target. */
async function withOpenViking({ careless = false } = {}) {
  const files = new Map();
  const ok = (result) => Response.json({ status: "ok", result });
  const fail = (status, code) => Response.json({ status: "error", error: { code, message: code } }, { status });
  const server = standIn(({ method, url, headers, body }) => {
    if (headers.get("authorization") !== `Bearer ${KEY}`) return fail(401, "UNAUTHENTICATED");
    if (Object.keys(body).some((field) => !FIELDS[url.pathname].includes(field))) return fail(400, "INVALID_ARGUMENT");
    switch (`${method} ${url.pathname}`) {
      case "POST /api/v1/content/write":
        if (!/^viking:\/\/resources\/[^{}]+\.md$/.test(body.uri)) return fail(400, "INVALID_URI");
        if (body.mode === "create" && files.has(body.uri)) return fail(409, "ALREADY_EXISTS");
        if (body.mode !== "create" && !files.has(body.uri)) return fail(404, "NOT_FOUND");
        files.set(body.uri, body.content);
        return ok({ uri: body.uri });
      case "DELETE /api/v1/fs":
        if (!careless) files.delete(url.searchParams.get("uri"));
        return ok({ uri: url.searchParams.get("uri") });
      case "POST /api/v1/search/find": {
        const resources = [...files]
          .filter(([uri]) => careless || [body.target_uri].flat().some((target) => uri.startsWith(`${target}/`)))
          .filter(([, text]) => String(embeddingOf(text)) === String(embeddingOf(body.query)))
          .map(([uri]) => ({ uri, level: 2, score: 0.6, abstract: "A summary" }));
        resources.push({ uri: "viking://resources/colibri/.abstract.md", level: 0, score: 0.9, abstract: "" });
        return ok({ memories: [], skills: [], resources, total: resources.length });
      }
      default:
        return fail(404, "NOT_FOUND");
    }
  });
  const config = `[memory.openviking]\nbase_url = "${server.url}"\napi_key_env = "VIKING"`;
  return { server, files, colibri: await startColibri({ config, env: { VIKING: KEY } }) };
}

const STORES = [
  ["embeddings", withEmbeddings],
  ["openviking", () => withOpenViking({ careless: true })],
];

test.each(STORES)("%s finds by meaning, and nothing forgotten, superseded or out of scope", async (_name, start) => {
  const { server, colibri } = await start();
  const { remember, recall, call } = memoryOf(colibri);
  const texts = ["The car is red", "The car is old", "The car is gone", "A puppy", "An automobile show", "A show"];
  const [kept, old, gone] = await Promise.all(texts.map((text) => remember(text)));
  await remember("Their car", { scope: "other" });
  await call("settle");
  await call("improve", { action: "supersede", id: old, by: kept });
  await call("forget", { id: gone });
  const found = await recall(`automobile show ${KEY}`, { scope: "global" });
  expect(found[0]).toBe("An automobile show");
  expect(found.slice(1).sort()).toEqual(["A show", "The car is red"]);
  expect(JSON.stringify(server.requests.map(({ body }) => body))).not.toContain(KEY);
});

test.each(STORES)(
  "while %s is down, writes and text recall go on, and it catches up by itself",
  async (name, start) => {
    const { server, colibri } = await start();
    const { remember, call, recall } = memoryOf(colibri);
    const standing = async () => (await colibri.call("status")).memory.projections.find((one) => one.name === name);
    server.down = true;
    await remember("The dog barks");
    expect(await call("recall", { query: "dog" })).toMatchObject({
      results: [{ text: "The dog barks" }],
      warnings: [expect.stringContaining("503")],
    });
    await until(async () => (await standing()).problem);
    expect((await colibri.cli("status")).stdout).toMatch(new RegExp(`${name} is 1 behind: .*503`));
    server.down = false;
    await until(async () => (await standing()).lag === 0);
    expect(await recall("puppy")).toEqual(["The dog barks"]);
  },
);

test("OpenViking loses a record that was forgotten while it was down, and a rebuild changes nothing", async () => {
  const { server, files, colibri } = await withOpenViking();
  const { remember, call, standing } = memoryOf(colibri);
  await remember("stays");
  const id = await remember("goes");
  await call("settle");
  server.down = true;
  expect((await call("forget", { id })).warnings).toEqual([expect.stringContaining("OpenViking keeps its copy")]);
  await colibri.restart();
  server.down = false;
  await until(() => files.size === 1);
  await call("rebuild", { projection: "openviking" });
  expect(await standing("openviking")).toEqual({ name: "openviking", lag: 0 });
  expect([...files.values()]).toEqual(["stays"]);
  expect(server.requests.some(({ body }) => body.mode === "replace")).toBe(true);
});

test("a semantic search that hangs is left out", async () => {
  const server = standIn(() => new Promise(() => {}));
  const config = `[memory]\nsemantic_timeout = "0.1s"\n[memory.openviking]\nbase_url = "${server.url}"`;
  const { remember, call } = memoryOf(await startColibri({ config }));
  await remember("still here");
  expect(await call("recall", { query: "still" })).toMatchObject({ results: [{}], warnings: [expect.any(String)] });
});

const POISON = "cannot be taken";
const REFUSING = {
  embeddings: (body) => ({ data: body.input.map((text) => ({ embedding: embeddingOf(text) })) }),
  extraction: () => ({ choices: [{ message: { content: "[]" } }] }),
};

test.each([
  ["embeddings", 500],
  ["extraction", 400],
])("%s passes over a record that is always answered %d, until a rebuild", async (name, status) => {
  let refused = POISON;
  const server = standIn(({ body }) =>
    JSON.stringify(body).includes(refused) ? new Response("No", { status }) : Response.json(REFUSING[name](body)),
  );
  const rest = `[memory.${name}]\nprovider = "local"\nmodel = "small"`;
  const colibri = await startColibri(withAgent(server, "test", { rest }));
  const { remember, standing, call } = memoryOf(colibri);
  const [, id] = await Promise.all(["A car", POISON, "A dog"].map((text) => remember(text)));
  await until(async () => (await standing(name)).lag === 0);
  expect(await standing(name)).toEqual({ name, lag: 0, leftOut: [id] });
  expect(JSON.stringify(server.requests.at(-1).body)).toContain("A dog");
  expect((await colibri.cli("status")).stdout).toContain(`${name} left out ${id}`);

  // A server that takes nothing is at fault itself.
  refused = "";
  await call("rebuild", { projection: name });
  for (const _ of Array(8)) expect(await standing(name)).toEqual({ name, lag: 3, problem: expect.any(String) });
  refused = "nothing";
  expect(await standing(name)).toEqual({ name, lag: 0 });
});

test.each(Object.keys(REFUSING))("%s sends nothing to a provider that is paused", async (name) => {
  let limited = true;
  const server = standIn(({ body }) =>
    limited
      ? Response.json({ error: { message: "Slow down" } }, { status: 429, headers: { "retry-after": "3600" } })
      : Response.json(REFUSING[name](body)),
  );
  const rest = `[memory.${name}]\nprovider = "local"\nmodel = "small"`;
  const colibri = await startColibri(withAgent(server, "test", { rest }));
  const task = await colibri.reaches(colibri.script(["model: Hello"], { agent: "coder" }), { reason: "quota" });
  await colibri.call("task.cancel", { id: task.id });
  await colibri.finished(task);
  const { remember, recall, standing } = memoryOf(colibri);
  await remember("A dog");
  expect(await standing(name)).toEqual({ name, lag: 1, problem: expect.stringContaining("local is paused until") });
  expect([await recall("dog"), server.requests.length]).toEqual([["A dog"], 1]);

  limited = false;
  await colibri.call("provider.resume", { provider: "local" });
  expect(await standing(name)).toEqual({ name, lag: 0 });
});

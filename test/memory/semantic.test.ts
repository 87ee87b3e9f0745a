import { expect, test } from "bun:test";
import { KEY, withAgent } from "../support/chat-model.ts";
import { startColibri } from "../support/colibri.ts";
import { until } from "../support/until.ts";
import { embeddingOf, memoryOf, standIn } from "./support.ts";

async function withEmbeddings(vectorOf = embeddingOf) {
  const server = standIn(({ body }) => {
    const data = body.input.map((text, index) => ({ index, embedding: vectorOf(text) })).reverse();
    return Response.json({ data, usage: { prompt_tokens: 10, total_tokens: 10 } });
  });
  const rest = '[memory.embeddings]\nprovider = "local"\nmodel = "small"';
  return { server, colibri: await startColibri(withAgent(server, "test", { rest })) };
}

/** A store that ignores deletions and scopes, as the real OpenViking (in test/models) cannot be made to. */
async function withCarelessStore() {
  const files = new Map();
  const server = standIn(({ url, headers, body }) => {
    if (headers.get("authorization") !== `Bearer ${KEY}`) return new Response("Who?", { status: 401 });
    if (url.pathname.endsWith("/write")) files.set(body.uri, body.content);
    const resources = [...files]
      .filter(([, text]) => String(embeddingOf(text)) === String(embeddingOf(body.query ?? "")))
      .map(([uri]) => ({ uri, score: 0.6 }));
    return Response.json({ result: { resources } });
  });
  const config = `[memory.openviking]\nbase_url = "${server.url}"\napi_key_env = "VIKING"`;
  return { server, colibri: await startColibri({ config, env: { VIKING: KEY } }) };
}

const STORES = [
  ["embeddings", withEmbeddings],
  ["openviking", withCarelessStore],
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

test("records that share a word by chance do not bury the one that is meant", async () => {
  const { remember, recall, call } = memoryOf((await withEmbeddings()).colibri);
  await remember("The dog barks");
  await Promise.all(Array.from({ length: 30 }, (_, count) => remember(`Static noise ${count}`)));
  await call("settle");
  expect((await recall("puppy noise")).slice(0, 3)).toContain("The dog barks");
});

test("the model is not asked for a label that many of the records searched open with", async () => {
  const { server, colibri } = await withEmbeddings();
  const { remember, recall, call } = memoryOf(colibri);
  const labels = [...Array(12).fill("Ada"), ...Array(12).fill("Password"), "lexer"];
  await Promise.all(labels.map((label, count) => remember(`${label}: - note ${count}`)));
  await remember("Ada: elsewhere", { scope: "other" });
  await call("settle");
  const sent = async (query, scope = "global") => {
    await recall(query, { scope });
    return server.requests.at(-1).body.input[0];
  };
  expect(await sent("Is Ada's lexer in src/ada/lex.c, Ada?")).toBe("Is lexer in src/ada/lex.c, ?");
  expect(await sent("Who is Ada?")).toBe("Who is Ada?");
  expect(await sent("Ada's lexer", "other")).toBe("Ada's lexer");
  expect(await sent("login password = Zq8vXk2mTr5wLp9d")).not.toContain("Zq8vXk2mTr5wLp9d");
});

test("a record with all of the query stays ahead of one that only the model likes, and one with a part does not", async () => {
  const [exact, liked] = ["Fixed in a41c9e2", "Uploads are retried"];
  const vectorOf = (text) => (text === exact || text.startsWith("Other") ? [1, 1] : [1, 0]);
  const { remember, recall, call } = memoryOf((await withEmbeddings(vectorOf)).colibri);
  const others = Array.from({ length: 15 }, (_, count) => `Other ${count}`);
  await Promise.all([exact, liked, ...others].map((text) => remember(text)));
  await call("settle");
  expect((await recall("a41c9e2")).slice(0, 2)).toEqual([exact, liked]);
  expect((await recall("a41c9e2 resending")).slice(0, 2)).toEqual([liked, exact]);
});

test("of records that are equally close, one that is unlike the others comes first", async () => {
  const vectorOf = (text) => ({ query: [1, 0, 0], Distinct: [1, 0, 1] })[text] ?? [1, 1, 0];
  const { remember, recall, call } = memoryOf((await withEmbeddings(vectorOf)).colibri);
  for (const text of ["Thanks", "Distinct", "Great", "Nice"]) await remember(text);
  await call("settle");
  expect((await recall("query"))[0]).toBe("Distinct");
});

test("a record that is too long for the model is cut until it fits, and its batch is not", async () => {
  const taken = [];
  const server = standIn(({ body: { input } }) => {
    if (input.some((text) => text.length > 600)) return new Response("input is too large", { status: 500 });
    taken.push(...input);
    return Response.json({ data: input.map((text, index) => ({ index, embedding: embeddingOf(text) })) });
  });
  const rest = '[memory.embeddings]\nprovider = "local"\nmodel = "small"\nquery_prefix = "Q: "\nrecord_prefix = "R: "';
  const { remember, recall, standing } = memoryOf(await startColibri(withAgent(server, "test", { rest })));
  const [long, fitting] = [`A dog${" barks".repeat(999)}`, `A car${" honks".repeat(90)}`];
  await Promise.all([long, fitting].map((text) => remember(text)));
  expect(await standing("embeddings")).toEqual({ name: "embeddings", lag: 0 });
  expect(taken).toContain(`R: ${fitting}`);
  expect(await recall("puppy ".repeat(500))).toEqual([long]);
  expect(taken.at(-1)).toStartWith("Q: puppy");
});

async function withReranker(answer) {
  const server = standIn(answer);
  const rest = '[memory.reranker]\nprovider = "local"\nmodel = "small"';
  const memory = memoryOf(await startColibri(withAgent(server, "test", { rest })));
  const ids = [];
  for (const text of ["cache one", "cache two", "cache three"]) ids.push(await memory.remember(text));
  return { server, ids, ...memory };
}

const scoring = (documents, scores) =>
  Response.json({ results: documents.map((text, index) => ({ index, relevance_score: scores[text] })).reverse() });

test.each([
  ["log-odds", { "cache one": -3, "cache two": 5, "cache three": -9 }],
  ["probabilities", { "cache one": 0.01, "cache two": 1, "cache three": 0 }],
])("a reranker that gives %s orders the records, and sees no key", async (_, scores) => {
  const { server, recall } = await withReranker(({ body }) => scoring(body.documents, scores));
  expect(await recall(`cache ${KEY}`)).toEqual(["cache two", "cache one", "cache three"]);
  expect(server.requests.map(({ url, body }) => [url.pathname, body.query])).toEqual([["/rerank", "cache [secret]"]]);
});

test("a record that is forgotten while the reranker reads it is not returned", async () => {
  const { ids, call, recall } = await withReranker(async ({ body }) => {
    await call("forget", { id: ids[1] });
    return scoring(body.documents, { "cache one": 2, "cache two": 9, "cache three": 1 });
  });
  expect(await recall("cache")).toEqual(["cache one", "cache three"]);
});

test("a reranker that skips a record is left out", async () => {
  const { call } = await withReranker(() => Response.json({ results: [{ index: 0, relevance_score: 1 }] }));
  expect(await call("recall", { query: "cache" })).toMatchObject({
    results: [{}, {}, {}],
    warnings: [expect.stringContaining("a score for each record")],
  });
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

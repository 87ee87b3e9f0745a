import { expect, test } from "bun:test";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chatModel, KEY, withAgent } from "../support/chat-model.ts";
import { startColibri } from "../support/colibri.ts";
import { refusalOf, until } from "../support/until.ts";
import { fact, memoryOf, standIn, workersOf } from "./support.ts";

const EXTRACTION = '[memory.extraction]\nprovider = "local"\nmodel = "small"\n';
const ALL_FACTS = `SELECT ?s ?p ?o ?source ?method {
  GRAPH ?g { ?s ?p ?o } ?g :source_ref ?source ; :derivation_method ?method ; :derived_at ?at } ORDER BY ?s ?method`;
const ENDLESS = `SELECT (count(*) AS ?n) { ${Array.from({ length: 14 }, (_, n) => `?s${n} ?p${n} ?o${n}`).join(" . ")} }`;

test("SPARQL follows relationships, names any text, and cannot write", async () => {
  const colibri = await startColibri();
  const { remember, rows, call } = memoryOf(colibri);
  const odd = '//a b> <"é#\\%[x]\n';
  await remember("Layers", { facts: [fact("web", "uses", "api"), fact("api", "uses", odd)], sourceRef: odd });
  expect(workersOf(colibri)).toEqual([]);
  expect(await rows("SELECT ?x { :web :uses+ ?x } ORDER BY ?x")).toEqual([[odd], ["api"]]);
  expect(await rows(ALL_FACTS)).toContainEqual(["web", "uses", "api", odd, "stated"]);
  expect(await rows("CONSTRUCT WHERE { :web ?p ?o }")).toEqual([["web", "uses", "api"]]);
  expect(await rows('SELECT ?a ?b { VALUES (?a ?b) { ("" <colibri:%ff>) } }')).toEqual([["", "%ff"]]);
  for (const query of ["DROP ALL", "INSERT DATA { :a :b :c }", "SELECT"]) {
    expect((await refusalOf(call("sparql", { query }))).code).toBe("INVALID_PARAMS");
  }
  expect(await rows("ASK { :web :uses :api }")).toEqual([["true"]]);
  expect((await refusalOf(call("sparql", { query: ENDLESS, timeoutMs: 100 }))).code).toBe("TIMEOUT");
  expect(await rows("ASK { :a :b :c }")).toEqual([["false"]]);
  await colibri.kill();
  await until(() => workersOf(colibri).length === 0);
});

test("a query that never ends does not outlive a killed daemon", async () => {
  const colibri = await startColibri();
  const { remember, rows, call } = memoryOf(colibri);
  await remember("x", { facts: [fact("a", "b", "c")] });
  await rows("ASK {}");
  const asked = refusalOf(call("sparql", { query: ENDLESS, timeoutMs: 1000 }));
  await colibri.call("status");
  await colibri.kill();
  await asked;
  await until(() => workersOf(colibri).length === 0);
});

test("a kill during extraction, then a restart, gives the same facts as a clean rebuild", async () => {
  let stall = true;
  const model = chatModel(async ({ messages }) => {
    const [subject, predicate, object] = messages.at(-1).content.split(" ");
    if (stall && subject === "s2") await new Promise(() => {});
    return {
      text: object ? `Here:\n\`\`\`json\n[${JSON.stringify({ subject, predicate, object })}, {"subject": 1}]` : "No.",
    };
  });
  const colibri = await startColibri(withAgent(model, "test", { rest: EXTRACTION }));
  const { remember, rows, call, standing } = memoryOf(colibri);
  for (const text of ["s0 calls o0", "nothing", "s2 calls o2", "s3 calls o3"]) await remember(text, { sourceRef: "r" });
  await until(() => model.requests.length === 3);
  expect((await colibri.call("status")).memory.projections).toContainEqual({ name: "extraction", lag: 2 });
  stall = false;
  await colibri.restart();
  expect(await standing("extraction")).toEqual({ name: "extraction", lag: 0 });
  const recovered = await rows(ALL_FACTS);
  expect(recovered).toEqual([0, 2, 3].map((no) => [`s${no}`, "calls", `o${no}`, "r", "model:small"]));
  expect(model.requests).toHaveLength(5);

  expect((await colibri.cli("memory", "rebuild")).stdout).toBe("text, graph, extraction up to date\n");
  expect(model.requests).toHaveLength(9);
  expect(await rows(ALL_FACTS)).toEqual(recovered);
  expect((await call("recall", { query: "s3" })).facts).toMatchObject([{ object: "o3", sourceRef: "r" }]);
});

test("extraction is booked, and waits when the budget is spent", async () => {
  const model = chatModel([{ text: "[]" }]);
  const settings = (cap) => withAgent(model, "test", { rest: `${EXTRACTION}[budget]\ndaily_usd = ${cap}` });
  const colibri = await startColibri(settings(0.004));
  const { remember, standing, recall } = memoryOf(colibri);
  for (const text of ["one", "two"]) await remember(text);
  expect(await standing("extraction")).toMatchObject({ lag: 1, problem: expect.stringContaining("budget") });
  expect(await recall("two")).toEqual(["two"]);
  await colibri.configure(settings(1).config);
  expect(await standing("extraction")).toEqual({ name: "extraction", lag: 0 });
});

test.each([
  [
    { prompt_tokens: 1000, completion_tokens: 40, total_tokens: 1100, prompt_tokens_details: { cached_tokens: 900 } },
    { cacheRead: 900, output: 100, costUsd: 0.00207, estimatedCalls: 0 },
  ],
  [{}, { output: 1, estimatedCalls: 1 }],
])("extraction with usage %j is booked as an agent's call is", async (usage, booked) => {
  const colibri = await startColibri(withAgent(chatModel([{ text: "[]", usage }]), "test", { rest: EXTRACTION }));
  const { remember, standing } = memoryOf(colibri);
  await remember("note");
  await standing("extraction");
  expect((await colibri.call("cost.report")).total).toMatchObject(booked);
});

const FOUND = JSON.stringify([fact("a", "b", "c")]);

test.each([
  ["anthropic-messages", "/v1/messages", "x-api-key", { content: [{ type: "thinking" }, { text: FOUND }] }],
  ["openai-responses", "/v1/responses", "authorization", { output: [{ type: "message", content: [{ text: FOUND }] }] }],
])("extraction speaks %s", async (api, route, header, reply) => {
  const server = standIn(() => Response.json({ ...reply, usage: { input_tokens: 5, output_tokens: 5 } }));
  const { config, env } = withAgent({ url: `${server.url}/v1` }, "pi", { rest: EXTRACTION });
  const { remember, standing, rows } = memoryOf(
    await startColibri({ config: config.replace("openai-chat", api), env }),
  );
  await remember("note");
  await standing("extraction");
  expect(await rows("SELECT ?o { :a :b ?o }")).toEqual([["c"]]);
  expect(server.requests[0].url.pathname).toBe(route);
  expect(server.requests[0].headers.get(header)).toEndWith(KEY);
});

test("the text index answers and takes writes during a rebuild", async () => {
  const colibri = await startColibri();
  const { remember, recall, call, standing } = memoryOf(colibri);
  await Promise.all(
    Array.from({ length: 500 }, (_, no) => remember(`step n${no % 50} of ${no}`, { thread: `${no % 7}` })),
  );
  const before = await recall("step n7");
  expect((await call("rebuild", {})).projections[0]).toMatchObject({ name: "text", rebuilding: true });
  expect(await recall("step n7")).toEqual(before);
  await remember("meanwhile", { scope: "other" });
  expect(await standing("text")).toEqual({ name: "text", lag: 0 });
  expect(await recall("step n7", { scope: "global" })).toEqual(before);
  expect(await recall("meanwhile")).toEqual(["meanwhile"]);
});

test("an index that is lost, damaged or ahead of a restored ledger is built again", async () => {
  const colibri = await startColibri();
  const { remember, recall } = memoryOf(colibri);
  const at = (path) => join(colibri.home, path);
  const restartAfter = async (action) => {
    await colibri.kill("SIGTERM");
    action();
    await colibri.start();
  };
  await remember("kept");
  await restartAfter(() => rmSync(at("memory"), { recursive: true, force: true }));
  expect(await recall("kept")).toEqual(["kept"]);
  await restartAfter(() => {
    writeFileSync(at("memory/text.sqlite"), "not a database".repeat(500));
    cpSync(at("ledger"), at("saved"), { recursive: true });
  });
  expect(await recall("kept")).toEqual(["kept"]);
  // The second page holds the postings.
  await restartAfter(() =>
    writeFileSync(at("memory/text.sqlite"), readFileSync(at("memory/text.sqlite")).fill(0xff, 4096, 8192)),
  );
  expect(await recall("kept")).toEqual(["kept"]);
  await remember("lost");
  expect(await recall("kept lost")).toHaveLength(2);
  await restartAfter(() => cpSync(at("saved"), at("ledger"), { recursive: true }));
  await remember("later");
  expect([await recall("kept"), await recall("lost"), await recall("later")]).toEqual([["kept"], [], ["later"]]);
});

test("an index that cannot be written neither blocks nor loses a record", async () => {
  const colibri = await startColibri();
  const { remember, recall, standing } = memoryOf(colibri);
  writeFileSync(join(colibri.home, "memory"), "in the way");
  await remember("patient");
  expect(await standing("text")).toMatchObject({ lag: 1, problem: expect.any(String) });
  expect((await colibri.finished(colibri.script([]))).status).toBe("done");
  rmSync(join(colibri.home, "memory"));
  expect(await recall("patient")).toEqual(["patient"]);
});

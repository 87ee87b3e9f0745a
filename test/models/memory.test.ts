import { expect, setDefaultTimeout, test } from "bun:test";
import { filesHolding, memoryOf } from "../memory/support.ts";
import { startColibri } from "../support/colibri.ts";
import { until } from "../support/until.ts";
import { llamaCpp, ollama, openViking, provider, SLOW } from "./servers.ts";

setDefaultTimeout(SLOW);

const PATIENT = '[memory]\nsemantic_timeout = "2m"\n';
const LOGIN = "Users are signed out after fifteen idle minutes";
const MONEY = "Prices are stored as integer cents";
/** Far more than the 512 tokens that a small model takes. */
const LONG = `The puppy barks at the postman. ${"Dogs need walks, bones, and a warm kennel. ".repeat(200)}`;
const NOTES = [LOGIN, MONEY, LONG, "The nightly backup goes to tape", "Thumbnails are cropped to squares"];
/** It shares no word with any note. */
const PARAPHRASE = "login session timeout";

const embedder = () => llamaCpp("embedding", "--embedding");
const withEmbeddings = (server) =>
  `${provider("near", server)}[memory.embeddings]\nprovider = "near"\nmodel = "embedding"\n`;
const withOpenViking = ({ url }) => `[memory.openviking]\nbase_url = "${url}"\n`;

test.each([
  ["llama.cpp", "embeddings", async () => withEmbeddings(await embedder())],
  ["Ollama", "embeddings", async () => withEmbeddings(await ollama("embedding"))],
  ["OpenViking", "openviking", async () => withOpenViking(await openViking(await embedder()))],
])(
  "%s finds by meaning, takes long texts, and gives nothing superseded or out of scope",
  async (_, name, configure) => {
    const { remember, call, standing } = memoryOf(await startColibri({ config: PATIENT + (await configure()) }));
    const [login] = await Promise.all(NOTES.map((text) => remember(text)));
    const old = await remember("A sign-in expires after an hour");
    await remember("Their login session timeout is a day", { scope: "other" });
    expect(await standing(name)).toEqual({ name, lag: 0 });
    await call("improve", { action: "supersede", id: old, by: login });

    const recall = async (query) => {
      const { results, warnings } = await call("recall", { query, scope: "global" });
      expect(warnings).toBeUndefined();
      return results.map(({ text }) => text);
    };
    const found = await recall(PARAPHRASE);
    expect(found[0]).toBe(LOGIN);
    expect(NOTES).toEqual(expect.arrayContaining(found));
    expect((await recall("canine pet"))[0]).toBe(LONG);
    expect(await recall("currency, dollar, euro; ".repeat(160))).toContain(MONEY);
  },
);

test("OpenViking loses a record that was forgotten while it was down, and a rebuild changes nothing", async () => {
  const server = await openViking(await embedder());
  const colibri = await startColibri({ config: withOpenViking(server) });
  const { remember, call, standing } = memoryOf(colibri);
  const copies = (text) => filesHolding(server, text).length;
  await remember(LOGIN);
  const id = await remember(MONEY);
  await call("settle");
  expect([copies(LOGIN), copies(MONEY)]).toEqual([1, 1]);

  await server.stop();
  expect((await call("forget", { id })).warnings).toEqual([expect.stringContaining("OpenViking keeps its copy")]);
  await colibri.restart();
  await server.start();
  await until(async () => (await standing("openviking")).lag === 0);
  await call("rebuild", { projection: "openviking" });
  await until(async () => (await standing("openviking")).lag === 0);
  expect(await standing("openviking")).toEqual({ name: "openviking", lag: 0 });
  expect([copies(LOGIN), copies(MONEY)]).toEqual([1, 0]);
});

test("llama.cpp reranks records of any length, and its count is booked", async () => {
  const server = await llamaCpp("reranker", "--reranking");
  const config = `${PATIENT}${provider("near", server)}[memory.reranker]\nprovider = "near"\nmodel = "reranker"`;
  const colibri = await startColibri({ config });
  const { remember, call } = memoryOf(colibri);
  for (const text of ["Berlin has 3.5 million inhabitants", `Berlin ${"1, ".repeat(999)}`, "Berlin has a zoo"])
    await remember(text);
  const { results, warnings } = await call("recall", { query: "How many people live in Berlin?" });
  expect([results[0].text, warnings]).toEqual(["Berlin has 3.5 million inhabitants", undefined]);
  const { total } = await until(async () => {
    const cost = await colibri.json("cost");
    return cost.total.input > 0 && cost;
  });
  expect(total.estimatedCalls).toBe(0);
});

test("llama.cpp is asked for the facts of a note, and a tiny model's answer holds nothing up", async () => {
  const server = await llamaCpp("chat", "--temp", "0", "--reverse-prompt", ".");
  const colibri = await startColibri({
    config: `${provider("near", server)}[memory.extraction]\nprovider = "near"\nmodel = "chat"`,
  });
  const { remember, standing } = memoryOf(colibri);
  await remember(MONEY);
  expect(await standing("extraction")).toEqual({ name: "extraction", lag: 0 });
  expect((await colibri.json("cost")).total).toMatchObject({ calls: 1, estimatedCalls: 0 });
});

import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { periodsIn } from "../../src/subjects/memory/text/dates.ts";
import { startColibri } from "../support/colibri.ts";
import { refusalOf } from "../support/until.ts";
import { placesOfCodingNotes } from "./coding-notes.ts";
import { fact, memoryOf } from "./support.ts";

const start = async () => memoryOf(await startColibri());

test("a record is recalled as soon as it is acknowledged, with its source, and only in its scope", async () => {
  const { call, recall, remember } = await start();
  expect(await recall("anything")).toEqual([]);
  const note = { text: "The cache is warmed at boot", scope: "shop", sourceRef: "docs/cache.md", thread: "t" };
  const { id } = await call("remember", { ...note, at: "2026-03-01T10:00:00" });
  await remember("The cache is cold", { scope: "blog" });
  expect((await call("recall", { query: "warming caches", scope: "shop" })).results).toEqual([
    { ...note, id, author: "operator", at: Date.UTC(2026, 2, 1, 10) },
  ]);
  expect(await recall("cache", { scope: "nowhere" })).toEqual([]);
  expect(await recall("cache", { scope: ["shop", "blog"] })).toHaveLength(2);
  expect(await recall("cache")).toHaveLength(2);

  const burst = Array.from({ length: 300 }, (_, no) => remember(`note number n${no}`));
  await Promise.all(burst);
  expect(await recall("n299")).toEqual(["note number n299"]);
});

test("the same thing from one source is stored once", async () => {
  const { remember, recall } = await start();
  const id = await remember("Café opens\nat nine", { sourceRef: "a" });
  expect(await remember("Cafe\u0301 opens\r\nat nine\n", { sourceRef: "a" })).toBe(id);
  expect(await remember("Café opens\nat nine", { sourceRef: "b" })).not.toBe(id);
  expect(await recall("cafe")).toHaveLength(2);
});

test("coding notes are found by identifier, path, error, accent-free spelling and CJK text", async () => {
  const colibri = await startColibri();
  const places = await placesOfCodingNotes((method, params) => colibri.call(method, params), "notes");
  // Two notes have both of these words.
  expect(Object.entries(places).filter(([, place]) => place !== 1)).toEqual([["cart rounding", 2]]);
});

test("an answer is found through the question before it, in its own thread only", async () => {
  const { remember, recall } = await start();
  await remember("Which port does the staging proxy use?", { thread: "a" });
  await remember("Lunch is at noon.", { thread: "b" });
  await remember("8443.", { thread: "a" });
  await remember("Lunch is at one.", { thread: "a", scope: "other" });
  expect(await recall("staging proxy port", { scope: "global" })).toEqual([
    "8443.",
    "Which port does the staging proxy use?",
  ]);
});

test("a record that opens with a word of the query comes first, also once another such is forgotten", async () => {
  const { remember, recall, call } = await start();
  const labelled = ["parser: tabs are four columns", "parser: tabs are wide"];
  const [, id] = await Promise.all([...labelled, "The parser tabs"].map((text) => remember(text)));
  await call("forget", { id });
  expect(await recall("parser tabs")).toEqual([labelled[0], "The parser tabs"]);
});

test("a date in the query favours the records of that time", async () => {
  const { remember, recall } = await start();
  await remember("The deploy failed on a full disk", { at: "2026-05-08" });
  await remember("The deploy failed on a bad key", { at: "2026-09-20" });
  await remember("The deploy failed on a lock");
  for (const date of ["on 8 May, 2026", "on May 8th 2026", "2026-05-08", "in May", "in may 2026"]) {
    expect((await recall(`why did the deploy fail ${date}`))[0]).toEndWith("disk");
  }
  expect(await recall("what happened on 2026-09-20")).toEqual(["The deploy failed on a bad key"]);
  expect(periodsIn("this may fail on the market", 0)).toBeUndefined();
});

test("any query is safe, and any word finds its record", async () => {
  const { remember, recall } = await start();
  await remember("to be or not to be");
  await remember("猫が好き");
  expect(await recall("to be")).toEqual(["to be or not to be"]);
  expect(await recall("猫")).toEqual(["猫が好き"]);
  const syntax = ["", " ", '"', "*", "a AND", "NEAR(", "words:x", "^-+{}", "'; --", "99 May 2026", "2026-99-99"];
  for (const query of [...syntax, "x".repeat(100_000), "a.".repeat(50_000)]) expect(await recall(query)).toEqual([]);
  const words = fc.string({ unit: "grapheme", minLength: 1 }).filter((text) => /\p{L}/u.test(text));
  for (const [no, text] of (await fc.sample(words, { seed: 1, numRuns: 100 })).entries()) {
    await remember(text, { scope: `s${no}` });
    expect(await recall(text, { scope: `s${no}` })).toEqual([text]);
  }
});

test("results and matching facts stay within the budget, and a long record does not crowd out the rest", async () => {
  const { remember, call } = await start();
  await remember(`redis ${"filler ".repeat(5000)}`);
  const facts = [fact("cart", "stored_in", "redis"), fact("sky", "is", "blue")];
  const id = await remember("Carts are kept apart", { facts, sourceRef: "adr-7" });
  const found = await call("recall", { query: "redis", maxChars: 1000 });
  expect(found.results.map(({ text, clipped }) => [text.length, clipped])).toEqual([
    [20, undefined],
    [960, true],
  ]);
  expect(found.facts).toEqual([
    { ...facts[0], record: id, sourceRef: "adr-7", derivationMethod: "stated", derivedAt: expect.any(Number) },
  ]);
});

test("secrets are stripped from the text, the source and the facts", async () => {
  const { remember, call } = await start();
  const key = `ghp_${"a1".repeat(18)}`;
  const facts = [fact("ci", "uses", key), fact("database", "password", "hunter2"), fact("users", "primary_key", "id")];
  const id = await remember(`Push with ${key}`, { sourceRef: `https://me:${key}@example.com/x`, facts });
  expect((await call("get", { id })).record).toMatchObject({
    text: "Push with [secret]",
    sourceRef: "https://me:[secret]@example.com/x",
    facts: [fact("ci", "uses", "[secret]"), fact("database", "password", "[secret]"), facts[2]],
  });
});

test("a time may be written in any usual way, and is in UTC unless it says otherwise", async () => {
  const { remember, call } = memoryOf(await startColibri({ env: { TZ: "Asia/Tokyo" } }));
  const instant = Date.UTC(2026, 4, 8);
  for (const at of [instant, "2026-05-08", "2026-05-08 00:00:00", "2026-05-08T00:00Z", "2026-05-08T02:00:00.0+0200"]) {
    expect((await call("get", { id: await remember(`at ${at}`, { at }) })).record.at).toBe(instant);
  }
});

test("bad input is refused by name", async () => {
  const { call } = await start();
  for (const [field, value] of Object.entries({ text: " ", at: "2026-02-30", author: "me", scope: "" })) {
    const refusal = await refusalOf(call("remember", { text: "x", [field]: value }));
    expect([refusal.code, refusal.message]).toEqual(["INVALID_PARAMS", expect.stringContaining(field)]);
  }
});

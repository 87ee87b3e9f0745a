import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { tokenOf } from "../../src/subjects/memory/text/index-file.ts";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { startColibri } from "../support/colibri.ts";
import { refusalOf, until } from "../support/until.ts";
import { fact, filesHolding, memoryOf, standIn, workersOf } from "./support.ts";

test("forget leaves nothing of a record, its history or its facts in any file, and only ids in the log", async () => {
  const model = chatModel([{ text: JSON.stringify([fact("zq7derived", "is", "read")]) }]);
  const rest = '[memory.extraction]\nprovider = "local"\nmodel = "small"';
  const colibri = await startColibri(withAgent(model, "test", { rest }));
  const { remember, recall, call, rows } = memoryOf(colibri);
  const first = await remember("zq7first version", { sourceRef: "zq7source", facts: [fact("zq7stated", "is", "so")] });
  await call("settle");
  const { id } = await call("improve", { action: "correct", id: first, text: `zq7second: ${"long ".repeat(9000)}` });
  await call("settle");
  expect(await rows("SELECT ?s { ?s :is ?o }")).toEqual([["zq7derived"]]);
  const traces = ["zq7first", "zq7second", "zq7source", "zq7stated", "zq7derived"];
  traces.push(tokenOf("word", "zq7second"), tokenOf("label", "zq7second"));
  for (const trace of traces) expect(filesHolding(colibri, trace)).not.toEqual([]);

  await call("rebuild", { projection: "text" });
  expect(await call("forget", { id: id.slice(0, 6) })).toEqual({ forgotten: [id, first] });
  await call("settle");
  expect(workersOf(colibri)).toEqual([]);
  for (const trace of traces) expect([trace, filesHolding(colibri, trace)]).toEqual([trace, []]);
  expect(await recall("zq7second")).toEqual([]);
  expect(await rows("SELECT * { ?s ?p ?o }")).toEqual([]);
  expect((await refusalOf(call("forget", { id }))).code).toBe("NOT_FOUND");
  expect((await colibri.call("audit.verify")).intact).toBe(true);
});

test("that holds at the reply, for records of any size among many", async () => {
  const colibri = await startColibri();
  const { remember, recall, call } = memoryOf(colibri);
  const sizes = await fc.sample(fc.nat(1500), { seed: 7, numRuns: 1200 });
  const ids = await Promise.all(sizes.map((size, no) => remember(`mark${no}x ${"é ".repeat(size)} mark${no}x`)));
  for (const no of [0, 1, 2, ...(await fc.sample(fc.integer({ min: 3, max: 1199 }), { seed: 3, numRuns: 12 }))]) {
    if ((await recall(`mark${no}x`)).length === 0) continue;
    await call("forget", { id: ids[no] });
    expect(filesHolding(colibri, `mark${no}x`)).toEqual([]);
  }
  expect(filesHolding(colibri, "mark0x")).toEqual([]);
  expect(await recall("mark600x")).toHaveLength(1);
});

test.each(["ends", "ends after the daemon is killed"])("a reader only delays it, until it %s", async (when) => {
  const colibri = await startColibri();
  const { remember, recall, call } = memoryOf(colibri);
  const id = await remember("zq7held");
  const reader = new Database(join(colibri.home, "ledger/colibri.sqlite"), { readonly: true });
  reader.run("BEGIN; SELECT count(*) FROM memories");
  const forgetting = call("forget", { id });
  await until(async () => (await recall("zq7held")).length === 0);
  if (when === "ends") expect((await forgetting).warnings).toEqual([expect.stringContaining("reading the ledger")]);
  else await Promise.allSettled([forgetting, colibri.kill()]);
  reader.close();
  if (when !== "ends") await colibri.start();
  await until(() => filesHolding(colibri, "zq7held").length === 0);
});

test("on OpenViking no record lies beside another, where a deletion would have it summarised", async () => {
  const files = new Set();
  const server = standIn(({ url, body }) => {
    if (url.pathname.endsWith("/write")) files.add(body.uri);
    const removed = url.searchParams.get("recursive") === "true" && `${url.searchParams.get("uri")}/`;
    for (const file of files) if (removed && file.startsWith(removed)) files.delete(file);
    return Response.json({ result: {} });
  });
  files.add(`viking://resources/colibri/${Bun.SHA256.hash("global", "hex").slice(0, 16)}/from-0-1-0.md`);
  const { remember, call } = memoryOf(
    await startColibri({ config: `[memory.openviking]\nbase_url = "${server.url}"` }),
  );
  const [gone, ...kept] = [await remember("One"), await remember("Two"), await remember("Three")];
  await call("settle");
  await call("forget", { id: gone });
  await call("settle");
  expect([...files].map((file) => file.split("/").slice(-2)).sort()).toEqual(kept.sort().map((id) => [id, `${id}.md`]));
});

import { expect, test } from "bun:test";
import { gistOf } from "../../src/subjects/memory/gist.ts";
import { startColibri } from "../support/colibri.ts";
import { refusalOf } from "../support/until.ts";
import { fact, memoryOf } from "./support.ts";

const start = async () => memoryOf(await startColibri());

test("a correction replaces a record and its facts, and keeps its history", async () => {
  const { remember, recall, call, rows } = await start();
  const correct = async (id, text, facts) => (await call("improve", { action: "correct", id, text, facts })).id;
  const first = await remember("Use node 18", { facts: [fact("shop", "needs", "18")] });
  expect(await rows("SELECT ?v { :shop :needs ?v }")).toEqual([["18"]]);
  const second = await correct(first, "Use node 22", [fact("shop", "needs", "22")]);
  expect(await recall("node 18")).toEqual(["Use node 22"]);
  expect(await rows("SELECT ?v { :shop :needs ?v }")).toEqual([["22"]]);
  expect(await call("remember", { text: "Use node 18", facts: [fact("shop", "needs", "18")] })).toEqual({
    id: first,
    created: false,
    supersededBy: second,
  });
  expect((await refusalOf(correct(first, "Use node 20"))).message).toContain(`superseded by ${second}`);

  const third = await correct(second, "Use node 18", [fact("shop", "needs", "18")]);
  expect(await correct(third, "Use node 18", [fact("shop", "needs", "18")])).toBe(third);
  expect(await recall("node")).toEqual(["Use node 18"]);
  expect((await call("get", { id: third })).history.map(({ id }) => id)).toEqual([second, first]);
});

test("a record is superseded only by another that stands in its scope", async () => {
  const { remember, recall, call } = await start();
  const [old, fresh, far] = [await remember("port 80"), await remember("port 81"), await remember("x", { scope: "s" })];
  const supersede = (id, by) => call("improve", { action: "supersede", id, by });
  await supersede(old, fresh);
  expect(await recall("port")).toEqual(["port 81"]);
  for (const by of [old, fresh, far]) expect((await refusalOf(supersede(fresh, by))).code).toBe("CONFLICT");
  expect((await refusalOf(supersede(fresh))).message).toBe("supersede needs by.");
  expect((await refusalOf(call("improve", { action: "merge", id: fresh }))).code).toBe("INVALID_PARAMS");
});

test("feedback moves a record, and one voter counts once", async () => {
  const { remember, recall, call } = await start();
  const id = await remember("restart the proxy");
  await remember("replace the proxy");
  for (let round = 0; round < 3; round++) await call("improve", { action: "feedback", id, helped: true });
  expect((await call("recall", { query: "proxy" })).results[0]).toMatchObject({ id, helped: 1 });
  await call("improve", { action: "feedback", id, helped: false });
  expect(await recall("proxy")).toEqual(["replace the proxy", "restart the proxy"]);
});

test("merging keeps the newest of near-duplicates, with the others as its history", async () => {
  const { remember, recall, call } = await start();
  const older = await remember("Run the tests with `make check`.", { sourceRef: "a" });
  const newer = await remember("run tests with  make check", { sourceRef: "b" });
  await remember("Run the tests with `make test`.");
  expect(await call("improve", { action: "merge" })).toEqual({ superseded: [older] });
  expect(await recall("make")).toHaveLength(2);
  expect((await call("get", { id: newer })).history).toMatchObject([{ id: older, sourceRef: "a" }]);
});

test("merging finds the near-duplicates among many records", async () => {
  const { remember, call } = await start();
  const texts = Array.from({ length: 1200 }, (_, no) => `Use port ${no}`);
  await Promise.all([...texts, ...texts.slice(0, 40).map((text) => `${text}.`)].map((text) => remember(text)));
  expect((await call("improve", { action: "merge" })).superseded).toHaveLength(40);
});

test.each([
  ["Use port 80", "Use port 81"],
  ["Do run it twice", "Do not run it twice"],
  ["build before test", "test before build"],
  ["pass -f", "pass -F"],
  ["keep x < 3", "keep x > 3"],
  ["run ls .", "run ls .."],
  ["use plan A", "use plan"],
  ["It is safe?", "It is safe."],
])("%p and %p are not near-duplicates", (one, other) => {
  expect(gistOf(one)).not.toBe(gistOf(other));
});

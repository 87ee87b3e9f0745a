import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { verifyChain } from "../../src/ground/ledger/audit.ts";
import { readEvents } from "../../src/ground/ledger/chain.ts";
import { erasePayloads } from "../../src/ground/ledger/erasure.ts";
import { startColibri } from "../support/colibri.ts";
import { ManualClock, openLedger } from "../support/in-process.ts";
import { scratch } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";

const alert = (ledger, text) => ledger.write((tx) => tx.emit("alert", { topic: "test", text }));

async function ledgerWith(...texts) {
  const ledger = openLedger();
  for (const text of texts) await alert(ledger, text);
  return ledger;
}

test("changes that arrive together share a commit, and one that fails leaves no trace", async () => {
  const ledger = openLedger();
  const commits = [];
  const ran = [];
  ledger.follow((events) => commits.push(events.map(({ seq, payload }) => `${seq} ${JSON.parse(payload).text}`)));
  const fail = (tx) => {
    tx.emit("alert", { topic: "test", text: "undone" });
    tx.run("UPDATE task_counts SET count = 9");
    tx.afterCommit(() => ran.push("undone"));
    tx.gather((_, items) => ran.push(...items), "undone");
    throw new Error("No");
  };
  await Promise.all([alert(ledger, "a"), refusalOf(ledger.write(fail)), alert(ledger, "b")]);
  expect(commits).toEqual([["1 a", "2 b"]]);
  expect(ran).toEqual([]);
  expect(ledger.get("SELECT sum(count) AS total FROM task_counts").total).toBe(0);
  expect(await verifyChain(ledger)).toMatchObject({ intact: true, events: 2 });
  expect(ledger.get("PRAGMA synchronous").synchronous).toBe(2);
});

test("repeatable changes that share a savepoint are each kept once, or undone, as if they had their own", async () => {
  const ledger = openLedger();
  const ran = [];
  const add = (amount) =>
    ledger.write((tx) => {
      tx.run("UPDATE last_resume SET at = at + ?", amount);
      tx.emit("alert", { topic: "test", text: String(amount) });
      tx.afterCommit(() => ran.push(amount));
      if (amount === 100) throw new Error("No");
      return tx.get("SELECT at FROM last_resume").at;
    }, true);
  const outcomes = await Promise.allSettled([add(1), add(10), add(100), add(1000), alert(ledger, "own"), add(100)]);
  expect(outcomes.map(({ value, reason }) => reason?.message ?? value)).toEqual([1, 11, "No", 1011, undefined, "No"]);
  expect(ran).toEqual([1, 10, 1000]);
  expect(readEvents(ledger, 0).map(({ payload }) => JSON.parse(payload).text)).toEqual(["1", "10", "1000", "own"]);
});

test("the events of large and small commits read back in order from any point", async () => {
  const ledger = openLedger();
  const texts = [];
  for (const size of [1, 700, 3, 256, 1]) {
    const added = Array.from({ length: size }, (_, index) => `${size}\n${index}`);
    await Promise.all(added.map((text) => alert(ledger, text)));
    texts.push(...added);
  }
  for (const after of [0, 1, 2, 256, 257, 258, 702, 960, 961]) {
    const events = [];
    for (let page = readEvents(ledger, after); page.length > 0; page = readEvents(ledger, page.at(-1).seq))
      events.push(...page);
    const expected = texts.map((text, index) => [index + 1, text]).slice(after);
    expect(events.map(({ seq, payload }) => [seq, JSON.parse(payload).text])).toEqual(expected);
  }
  expect(await verifyChain(ledger)).toMatchObject({ intact: true, events: 961 });
  expect((await verifyChain(ledger, `5:${"0".repeat(64)}`)).problem).toContain("rewritten");
  ledger.database.run("UPDATE events SET payloads = replace(payloads, '699', '000')");
  expect((await verifyChain(ledger)).problem).toContain("events 514 to 701 was altered");
});

test("a ledger with no room refuses, keeps what it had, and recovers by itself", async () => {
  const ledger = await ledgerWith("kept");
  ledger.database.run("PRAGMA max_page_count = 1");
  const refusals = await Promise.all([alert(ledger, "small"), alert(ledger, "x".repeat(100_000))].map(refusalOf));
  expect(refusals.map(({ code }) => code)).toEqual(["STORAGE_FULL", "STORAGE_FULL"]);
  ledger.database.run("PRAGMA max_page_count = 100000");
  await alert(ledger, "later");
  expect(await verifyChain(ledger)).toMatchObject({ intact: true, events: 2 });
});

test("a change that nobody waits for is made once there is room", async () => {
  const clock = new ManualClock();
  const ledger = openLedger(undefined, clock);
  ledger.database.run("PRAGMA max_page_count = 1");
  ledger.writeLater("alert", (tx) => tx.emit("alert", { topic: "test", text: "x".repeat(100_000) }));
  await until(() => clock.timers.size === 1);
  ledger.database.run("PRAGMA max_page_count = 100000");
  clock.advance(1000);
  await until(() => ledger.head.seq === 1);
});

test.each([
  ["an altered payload", `UPDATE events SET payloads = '{}' WHERE seq = 2`, "of event 2 was altered"],
  [
    "text moved into the salt",
    "UPDATE events SET salt = salt || substr(payloads, 1, 5), payloads = substr(payloads, 6) WHERE seq = 2",
    "of event 2 was altered",
  ],
  ["an altered time", "UPDATE events SET at = 1 WHERE seq = 2", "breaks at event 2"],
  ["an altered name", "UPDATE events SET names = 'task.changed' WHERE seq = 2", "breaks at event 2"],
  ["an added name", "UPDATE events SET names = names || char(10) || names WHERE seq = 2", "breaks at"],
  ["a removed event", "DELETE FROM events WHERE seq = 2", "Event 2 is missing"],
  ["an erasure", "UPDATE events SET payloads = NULL, salt = NULL WHERE seq = 2", "event 2 was erased"],
  [
    "an erasure with retention's mark",
    "UPDATE events SET payloads = NULL; INSERT INTO marks VALUES ('cleared', 3)",
    "erased",
  ],
  ["a cut", "DELETE FROM events WHERE seq = 3", "was cut"],
])("the audit finds %s", async (_, tampering, problem) => {
  const ledger = await ledgerWith("a", "b", "c");
  const { head } = await verifyChain(ledger);
  ledger.database.run(tampering);
  expect(await verifyChain(ledger, head)).toMatchObject({ intact: false, problem: expect.stringContaining(problem) });
});

test("an earlier head exposes a log that was written anew, and accepts one that only grew or lost payloads", async () => {
  const ledger = await ledgerWith("a", "b");
  const { head } = await verifyChain(ledger);
  await alert(ledger, "c");
  for (const through of [1, 4]) await ledger.write((tx) => erasePayloads(tx, through));
  expect(await verifyChain(ledger, head)).toMatchObject({ intact: true, events: 5, erased: 4 });
  expect((await verifyChain(await ledgerWith("a", "forged", "c"), head)).problem).toContain("rewritten");
});

test("a closed ledger answers reads and writes as a lost connection, which runners outlast", async () => {
  const ledger = await ledgerWith("a");
  ledger.close();
  expect(await refusalOf(Promise.try(() => ledger.get("SELECT 1")))).toMatchObject({ code: "DISCONNECTED" });
  expect(await refusalOf(alert(ledger, "b"))).toMatchObject({ code: "DISCONNECTED" });
});

test("a ledger from a later version is refused", () => {
  const file = join(scratch(), "ledger.sqlite");
  new Database(file).run("PRAGMA user_version = 999");
  expect(() => openLedger(file)).toThrow("Upgrade Colibri");
});

test("what was acknowledged survives kill -9, and audit verify works with or without the daemon", async () => {
  const colibri = await startColibri();
  const created = await Promise.all(Array.from({ length: 200 }, () => colibri.call("task.create", { title: "t" })));
  const { head } = await colibri.json("audit", "verify");
  await colibri.kill();
  expect(await colibri.cli("audit", "verify", head)).toMatchObject({ code: 0, stdout: expect.stringContaining(head) });
  expect((await colibri.cli("audit", "verify", `9${head}`)).code).toBe(1);
  await colibri.start();
  const { tasks } = await colibri.call("task.list", { limit: 1000 });
  expect(tasks.map(({ id }) => id).reverse()).toEqual(created.map(({ task }) => task.id));
});

test.each([
  ["cut to nothing", (file) => truncateSync(file)],
  ["cut short", (file) => truncateSync(file, 8192)],
  ["overwritten", (file) => writeFileSync(file, "x".repeat(8192))],
])("a ledger that was %s is refused with the way out, and a backup mends it", async (_, damage) => {
  const colibri = await startColibri();
  const task = await colibri.intake();
  const { file } = await colibri.json("backup", scratch());
  await colibri.kill("SIGTERM");
  damage(join(colibri.home, "ledger/colibri.sqlite"));
  for (const args of [["daemon"], ["audit", "verify"], ["backup", scratch()]]) {
    const { code, stderr } = await colibri.cli(...args);
    expect([args[0], code, stderr]).toEqual([args[0], 1, expect.stringMatching(/is damaged: .*colibri restore/)]);
  }
  expect(await colibri.cli("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("is damaged") });
  await colibri.cli("restore", file);
  expect((await colibri.cli("doctor")).stdout).toMatch(/^ledger +✓/m);
  expect(await (await colibri.start()).task(task.id)).toMatchObject({ status: "queued" });
});

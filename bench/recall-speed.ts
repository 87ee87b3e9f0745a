/*
 * Recall through the socket against a bare FTS5 query for the same words in this process, and the gate's latency
 * during a rebuild. The socket alone is a method that reads one empty table. The records are LoCoMo's turns,
 * repeated, all in one scope. A config file may name models under [memory].
 *
 *   scripts/bun bench/recall-speed.ts LOCOMO.json [RECORDS] [CONFIG.toml]
 */
import { Database } from "bun:sqlite";
import { STOP_WORDS } from "../src/subjects/memory/text/english.ts";
import { startColibri } from "../test/support/colibri.ts";
import { readLocomo } from "./locomo.ts";
import { bench, percentile, timed } from "./support/measure.ts";

const conversations = await readLocomo(process.argv[2]);
const count = Number(process.argv[3] ?? 100_000);
const config = process.argv[4] && (await Bun.file(process.argv[4]).text());
const turns = conversations.flatMap(({ name, turns }) =>
  turns.map((turn) => ({ ...turn, thread: name + turn.thread })),
);
const queries = conversations.flatMap(({ questions }) => questions.filter((_, index) => index % 4 === 0));

function report(label: string, times: number[]): void {
  const at = (share: number): string => percentile(times, share).toFixed(2);
  console.log(`${label}: median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, slowest ${at(1)} ms of ${times.length}`);
}

await bench(async () => {
  const { client } = await startColibri({ config });
  const bare = new Database(":memory:");
  bare.run("CREATE VIRTUAL TABLE notes USING fts5 (text)");
  const records = Array.from({ length: count }, (_, no) => {
    const turn = turns[no % turns.length];
    return {
      ...turn,
      text: `${turn.text} n${no}`,
      scope: "bench",
      sourceRef: String(no),
      thread: `${turn.thread} ${Math.floor(no / turns.length)}`,
    };
  });
  bare.transaction(() => records.map(({ text }) => bare.query("INSERT INTO notes VALUES (?)").run(text)))();
  const storing = await timed(async () => {
    for (let from = 0; from < count; from += 500) {
      await Promise.all(records.slice(from, from + 500).map((record) => client.call("memory.remember", record)));
    }
    await client.call("memory.settle");
  });
  console.log(`Stored and indexed ${count} records in ${(storing / 1000).toFixed(1)} s`);

  const search = bare.query("SELECT rowid, text FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10");
  const anyOf = (words: string[]): unknown => search.all(words.map((word) => `"${word}"`).join(" OR "));
  const times: Record<string, number[]> = {
    Recall: [],
    "Bare FTS5": [],
    "Bare FTS5 without stop words": [],
    "Recall of a unique word": [],
    "Bare FTS5 for a unique word": [],
    "The socket alone": [],
  };
  for (const { query } of queries) {
    const words = [...new Set(query.toLowerCase().match(/\w+/g))];
    times.Recall.push(await timed(() => client.call("memory.recall", { query, scope: "bench" })));
    times["Bare FTS5"].push(await timed(() => anyOf(words)));
    times["Bare FTS5 without stop words"].push(await timed(() => anyOf(words.filter((word) => !STOP_WORDS.has(word)))));
  }
  for (let no = 0; no < count; no += count / 200) {
    times["Recall of a unique word"].push(
      await timed(() => client.call("memory.recall", { query: `n${no}`, scope: "bench" })),
    );
    times["Bare FTS5 for a unique word"].push(await timed(() => anyOf([`n${no}`])));
    times["The socket alone"].push(await timed(() => client.call("approval.list")));
  }
  for (const [label, taken] of Object.entries(times)) report(label, taken);

  const gateUntil = async (end: Promise<unknown>): Promise<number[]> => {
    const taken: number[] = [];
    while (Bun.peek.status(end) === "pending") {
      taken.push(await timed(() => client.call("gate.check", { tool: "bash", input: { command: "git status" } })));
      await Bun.sleep(1);
    }
    return taken;
  };
  await gateUntil(Bun.sleep(2000));
  report("Gate at rest", await gateUntil(Bun.sleep(5000)));
  const busy = Bun.spawn(["nice", "-n", "19", "sh", "-c", "while :; do :; done"]);
  report("Gate beside a busy loop at the lowest priority", await gateUntil(Bun.sleep(5000)).finally(() => busy.kill()));
  const rebuild = timed(() => client.call("memory.rebuild", {}).then(() => client.call("memory.settle")));
  report("Gate during a rebuild", await gateUntil(rebuild));
  console.log(`Rebuilt in ${((await rebuild) / 1000).toFixed(1)} s`);
  const { results } = await client.call("memory.recall", { query: queries[0].query, scope: "bench" });
  console.log(`Forgot in ${(await timed(() => client.call("memory.forget", { id: results[0].id }))).toFixed(0)} ms`);
});

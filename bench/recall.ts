/*
 * Recall through the socket of the built daemon: with no model, or with those under [memory] in a config file.
 *
 *   scripts/bun bench/recall.ts LOCOMO.json [CONFIG.toml]
 */
import { placesOfCodingNotes } from "../test/memory/coding-notes.ts";
import { startColibri } from "../test/support/colibri.ts";
import { readLocomo } from "./locomo.ts";
import { bench } from "./support/measure.ts";

const conversations = await readLocomo(process.argv[2]);
const config = process.argv[3] && (await Bun.file(process.argv[3]).text());
const percent = (values: number[]): string =>
  `${((100 * values.reduce((sum, value) => sum + value, 0)) / values.length).toFixed(1)}% of ${values.length}`;

await bench(async () => {
  const { client } = await startColibri({ config });
  const shares = new Map<string, number[]>();
  for (const { name: scope, turns, questions } of conversations) {
    await Promise.all(turns.map((turn) => client.call("memory.remember", { ...turn, scope })));
    const { projections } = await client.call("memory.settle", {});
    if (projections.some(({ lag, leftOut }) => lag > 0 || leftOut)) throw new Error(JSON.stringify(projections));
    for (const { query, category, evidence } of questions) {
      const { results, warnings } = await client.call("memory.recall", { query, scope, limit: 10 });
      if (warnings) throw new Error(warnings.join(" "));
      const found = evidence.filter((turn) => results.some(({ sourceRef }) => sourceRef === turn));
      for (const group of ["all", `category ${category}`, scope]) {
        shares.set(group, [...(shares.get(group) ?? []), found.length / evidence.length]);
      }
    }
  }
  console.log("LoCoMo, share of evidence turns in the top 10");
  for (const group of [...shares.keys()].sort()) console.log(`  ${group}: ${percent(shares.get(group) ?? [])}`);

  for (const thread of [undefined, "one"]) {
    const places: number[] = Object.values(
      await placesOfCodingNotes(client.call.bind(client), `notes ${thread}`, thread),
    );
    const within = (top: number): string => percent(places.map((place) => Number(place > 0 && place <= top)));
    console.log(`Coding notes ${thread ? "in one thread" : "apart"}: first ${within(1)}, in the top 3 ${within(3)}`);
  }
});

import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import type { ModelChoice } from "../../../ground/config/sections/memory.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Cost } from "../../cost/cost.ts";
import { contentOf, standingRecord } from "../rows.ts";
import { callRoute } from "../servers.ts";
import { LONGEST_INPUT, shortening } from "./shortening.ts";
import type { SemanticStore } from "./store.ts";
import { cosineWith, lessCrowding, quantise, type VectorLead } from "./vectors.ts";

/** The vectors compared without giving other requests a turn. */
const SLICE = 256;

const Reply = z.object({
  data: z.array(z.object({ index: z.int().default(0), embedding: z.array(z.number()).min(1) })),
});

async function embed(cost: Cost, choice: ModelChoice, texts: string[], signal: AbortSignal): Promise<Int8Array[]> {
  const send = (length: number): Promise<unknown> =>
    callRoute(cost, choice, "/embeddings", { input: texts.map((text) => clipEnd(text, length)) }, signal);
  // A batch that is refused comes back one record at a time, so that only what is too long is cut.
  const only = texts.length === 1 ? texts[0] : undefined;
  const reply = Reply.safeParse(
    await (only ? shortening(Math.min(only.length, LONGEST_INPUT), send) : send(LONGEST_INPUT)),
  );
  if (reply.data?.data.length !== texts.length) throw new Error(`${choice.provider} did not reply with embeddings.`);
  return reply.data.data.sort((a, b) => a.index - b.index).map(({ embedding }) => quantise(embedding));
}

async function* vectorsIn(ledger: Reader, model: string, scope: string | undefined, signal: AbortSignal) {
  for (let after: number | undefined = 0; after !== undefined; await setImmediate(undefined, { signal })) {
    const rows: { no: number; id: string; bytes: Uint8Array }[] = ledger.all(
      `SELECT no, id, vector AS bytes FROM memories CROSS JOIN memory_vectors ON record = no
       WHERE no > $after AND model = $model AND superseded_by IS NULL ${scope ? "AND scope = $scope" : ""}
       ORDER BY no LIMIT ${SLICE}`,
      { after, model, ...(scope && { scope }) },
    );
    yield rows;
    after = rows[SLICE - 1]?.no;
  }
}

/** Vectors from an OpenAI-compatible endpoint, kept beside the records and compared one by one. */
export function embeddings(cost: Cost): SemanticStore | undefined {
  const { config, ledger } = cost.tasks;
  const choice = config.current.memory.embeddings;
  if (!choice) return undefined;
  return {
    settings: choice.record_prefix ? JSON.stringify([choice.model, choice.record_prefix]) : choice.model,
    batchSize: 32,
    tryWith: (text, signal) => embed(cost, choice, [text], signal),
    async derive(changes, signal) {
      const records = changes.flatMap(({ record }) => record ?? []);
      if (records.length === 0) return undefined;
      const texts = records.map((record) => choice.record_prefix + contentOf(record).text);
      const vectors = await embed(cost, choice, texts, signal);
      return (tx) => {
        for (const [index, { id, no }] of records.entries()) {
          const vector = vectors[index];
          if (vector && standingRecord(tx, id)) {
            tx.run("REPLACE INTO memory_vectors VALUES (?, ?, ?)", no, choice.model, new Uint8Array(vector.buffer));
          }
        }
      };
    },
    async search(query, scopes, limit, signal) {
      const [wanted = new Int8Array()] = await embed(cost, choice, [choice.query_prefix + query], signal);
      const closeness = cosineWith(wanted);
      let best: VectorLead[] = [];
      for (const scope of scopes ?? [undefined]) {
        for await (const rows of vectorsIn(ledger, choice.model, scope, signal)) {
          const toBeat = best[limit - 1]?.score ?? 0;
          for (const { id, bytes } of rows) {
            const score = closeness(bytes);
            if (score > toBeat) best.push({ id, score, vector: new Int8Array(bytes) });
          }
          best = best.sort((a, b) => b.score - a.score).slice(0, limit);
        }
      }
      return lessCrowding(best, signal);
    },
  };
}

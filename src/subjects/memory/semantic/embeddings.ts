import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import type { ModelChoice } from "../../../ground/config/sections/memory.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Cost } from "../../cost/cost.ts";
import { contentOf, standingRecord } from "../rows.ts";
import { callModel, providerOf } from "../servers.ts";
import type { SemanticStore } from "./store.ts";

/** Within the 8192 tokens of the usual models, even at two tokens a character. */
const LONGEST_INPUT = 4000;
/** The vectors compared without giving other requests a turn. */
const SLICE = 256;

const Reply = z.object({
  data: z.array(z.object({ index: z.int().default(0), embedding: z.array(z.number()).min(1) })),
});

/** Only a vector's direction matters, so its largest part is scaled to fill a byte. */
function quantise(vector: number[]): Int8Array {
  const largest = vector.reduce((most, part) => Math.max(most, Math.abs(part)), Number.MIN_VALUE);
  return Int8Array.from(vector, (part) => Math.round((part / largest) * 127));
}

/** The cosine, but for the query's length, which is the same in every comparison. */
function likeness(query: Int8Array, bytes: Uint8Array): number {
  let product = 0;
  let squares = 0;
  for (let at = 0; at < query.length; at++) {
    const part = ((bytes[at] as number) << 24) >> 24;
    product += part * (query[at] as number);
    squares += part * part;
  }
  return product / Math.sqrt(squares);
}

async function embed(cost: Cost, choice: ModelChoice, texts: string[], signal: AbortSignal): Promise<Int8Array[]> {
  const body = { input: texts.map((text) => clipEnd(text, LONGEST_INPUT)) };
  // The route is the same beside either of OpenAI's APIs, and counts its tokens as chat completions do.
  const provider = { ...providerOf(cost.tasks, choice), api: "openai-chat" as const };
  const call = { url: provider.baseUrl.replace(/\/*$/, "/embeddings"), body, outputTokens: 0 };
  const reply = Reply.safeParse(await callModel(cost, provider, choice.model, call, signal));
  if (reply.data?.data.length !== texts.length) throw new Error(`${choice.provider} did not reply with embeddings.`);
  return reply.data.data.sort((a, b) => a.index - b.index).map(({ embedding }) => quantise(embedding));
}

async function* vectorsIn(ledger: Reader, model: string, scope: string | undefined, signal: AbortSignal) {
  for (let after: number | undefined = 0; after !== undefined; await setImmediate(undefined, { signal })) {
    const rows: { no: number; id: string; vector: Uint8Array }[] = ledger.all(
      `SELECT no, id, vector FROM memories CROSS JOIN memory_vectors ON record = no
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
    settings: choice.model,
    batchSize: 32,
    tryWith: (text, signal) => embed(cost, choice, [text], signal),
    async derive(changes, signal) {
      const records = changes.flatMap(({ record }) => record ?? []);
      if (records.length === 0) return undefined;
      const texts = records.map((record) => contentOf(record).text);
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
      const [wanted = new Int8Array()] = await embed(cost, choice, [query], signal);
      let best: { id: string; score: number }[] = [];
      for (const scope of scopes ?? [undefined]) {
        for await (const rows of vectorsIn(ledger, choice.model, scope, signal)) {
          const scored = rows.map(({ id, vector }) => ({ id, score: likeness(wanted, vector) }));
          best = [...best, ...scored.filter(({ score }) => score > 0)]
            .sort((a, b) => b.score - a.score)
            .slice(0, limit);
        }
      }
      return best.map(({ id }) => id);
    },
  };
}

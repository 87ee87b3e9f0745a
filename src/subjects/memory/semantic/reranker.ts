import { z } from "zod";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { clipEnd, clipStart } from "../../../ground/protocol/clip.ts";
import type { Cost } from "../../cost/cost.ts";
import { contentOf, RECORDS, type RecordRow } from "../rows.ts";
import { callRoute } from "../servers.ts";
import { standardised } from "./meaning.ts";
import { shortening } from "./shortening.ts";

/** How many of the best records the model reads. */
export const RERANKED = 20;
/** What one standard deviation of its scores adds to a record's. */
const WEIGHT = 1;
/** In characters, for the query and for each record. */
const LONGEST_READ = 1000;
const CONTEXT = 200;

const Reply = z.object({ results: z.array(z.object({ index: z.int(), relevance_score: z.number() })) });

/** Gives what to add to the score of each of these records, by place. None of it is negative. */
export type Reranker = (query: string, rows: RecordRow[], signal: AbortSignal) => Promise<Map<number, number>>;

/** An answer often makes sense only after the end of the record before it in its thread. */
function inContext(ledger: Reader, row: RecordRow, length: number): string {
  const before = ledger.get<RecordRow>(`${RECORDS} WHERE place = ? AND superseded_by IS NULL`, row.place - 1);
  const context = before ? `${clipStart(contentOf(before).text, Math.min(CONTEXT, length))}\n` : "";
  return context + clipEnd(contentOf(row).text, length);
}

/** Some servers give log-odds, and others squeeze those into probabilities, which hides how the poor matches differ. */
function asLogOdds(scores: number[]): number[] {
  if (scores.some((score) => score < 0 || score > 1)) return scores;
  return scores.map((score) => Math.log((score + 1e-6) / (1 - score + 1e-6)));
}

/** A model that reads the query together with each record, behind the `/rerank` route of llama.cpp, Infinity and others. */
export function reranker(cost: Cost): Reranker | undefined {
  const { config, ledger } = cost.tasks;
  const choice = config.current.memory.reranker;
  if (!choice) return undefined;
  return async (query, rows, signal) => {
    const longest = Math.max(query.length, ...rows.map((row) => contentOf(row).text.length));
    const reply = await shortening(Math.min(longest, LONGEST_READ), (length) => {
      const body = { query: clipEnd(query, length), documents: rows.map((row) => inContext(ledger, row, length)) };
      return callRoute(cost, choice, "/rerank", body, signal);
    });
    const results = Reply.safeParse(reply).data?.results ?? [];
    const scores = rows.flatMap((_, at) => results.find(({ index }) => index === at)?.relevance_score ?? []);
    if (scores.length < rows.length) throw new Error(`${choice.provider} did not reply with a score for each record.`);
    const standard = standardised(asLogOdds(scores));
    const least = Math.min(...standard);
    return new Map(rows.map(({ place }, at) => [place, WEIGHT * ((standard[at] ?? least) - least)]));
  };
}

import type { Reader } from "../../ground/ledger/sql.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import type { DerivedFact } from "../../ground/protocol/methods/memory.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { type Actor, resolveScope } from "./access.ts";
import { fit } from "./budget.ts";
import type { Memory } from "./memory.ts";
import { factsOf, RECORDS, type RecordRow, recordOf, standingRecord } from "./rows.ts";
import { withoutSecrets } from "./servers.ts";
import { LONGEST_QUERY } from "./text/question.ts";
import type { Ranked } from "./text/ranking.ts";
import { tellingTerms } from "./text/terms.ts";

/** The most that feedback adds to a text score, or takes from it. A record that matches every word scores about 8. */
const FEEDBACK_WORTH = 1.5;
/** The usual constant of reciprocal rank fusion. */
const FUSION_OFFSET = 60;
/** Rankings are read this far past the limit, since feedback and fusion reorder them. */
const SPARE = 10;
const FACTS_SHARE = 0.25;
const MOST_FACTS = 50;

const isIn = (scopes: string[] | undefined, row: RecordRow): boolean => !scopes || scopes.includes(row.scope);

/** Checks a text ranking against the ledger, and lets feedback move it. */
export function recordsRanked(
  ledger: Reader,
  ranked: Ranked[],
  scopes: string[] | undefined,
  limit: number,
): RecordRow[] {
  const scores = new Map(ranked.slice(0, limit + SPARE).map(({ place, score }) => [place, score]));
  const scoreOf = (row: RecordRow): number => (scores.get(row.place) ?? 0) + FEEDBACK_WORTH * Math.tanh(row.helped / 2);
  return ledger
    .all<RecordRow>(
      `${RECORDS} WHERE place IN (SELECT value FROM json_each(?)) AND superseded_by IS NULL`,
      JSON.stringify([...scores.keys()]),
    )
    .filter((row) => isIn(scopes, row))
    .sort((a, b) => scoreOf(b) - scoreOf(a) || b.no - a.no);
}

function fuse(rankings: RecordRow[][]): RecordRow[] {
  const fused = new Map<string, { row: RecordRow; score: number }>();
  for (const ranking of rankings) {
    for (const [rank, row] of ranking.entries()) {
      fused.set(row.id, { row, score: (fused.get(row.id)?.score ?? 0) + 1 / (FUSION_OFFSET + rank) });
    }
  }
  return [...fused.values()].sort((a, b) => b.score - a.score).map(({ row }) => row);
}

/** The facts of these records that share most with the query, as far as they fit. */
function matchingFacts(
  ledger: Reader,
  rows: RecordRow[],
  query: string,
  budget: number,
): { facts: DerivedFact[]; size: number } {
  const all = rows.flatMap((row) => factsOf(ledger, row));
  const wanted = new Set(all.length > 0 ? tellingTerms(query) : []);
  const best = all
    .map((fact) => ({ fact, text: `${fact.subject} ${fact.predicate} ${fact.object}` }))
    .map((item) => ({ ...item, shared: wanted.intersection(new Set(tellingTerms(item.text))).size }))
    .filter(({ shared }) => shared > 0)
    .sort((a, b) => b.shared - a.shared);
  const fitting = { facts: [] as DerivedFact[], size: 0 };
  for (const { fact, text } of best.slice(0, MOST_FACTS)) {
    if (fitting.size + text.length > budget) continue;
    fitting.facts.push(fact);
    fitting.size += text.length;
  }
  return fitting;
}

export async function recall(
  memory: Memory,
  actor: Actor,
  { query: whole, scope, limit, maxChars }: ParsedParams<"memory.recall">,
): Promise<Result<"memory.recall">> {
  const { ledger, config } = memory;
  const query = whole.slice(0, LONGEST_QUERY).toWellFormed();
  const named = scope === undefined ? undefined : [scope].flat().map((name) => resolveScope(memory, actor, name));
  const scopes = named ? [...new Set(named)] : actor.scopes;
  const warnings: string[] = [];
  const searches = (query.trim() === "" ? [] : memory.semantic()).map((store) =>
    store
      .search(
        withoutSecrets(memory, query),
        scopes,
        limit + SPARE,
        AbortSignal.timeout(config.current.memory.semantic_timeout),
      )
      .catch((error: unknown) => {
        warnings.push(`A semantic search was left out: ${messageOf(error)}`);
        return [];
      }),
  );
  const leads = await Promise.all(searches);
  const ranked = await memory.text.search(query, scopes, limit);

  // Nothing is awaited from here on, so no record can be forgotten between this check and the reply.
  const checked = leads.map((ids) =>
    [...new Set(ids)].flatMap((id) => standingRecord(ledger, id) ?? []).filter((row) => isIn(scopes, row)),
  );
  const rows = fuse([recordsRanked(ledger, ranked, scopes, limit), ...checked]).slice(0, limit);
  const { facts, size } = matchingFacts(ledger, rows, query, maxChars * FACTS_SHARE);
  const records = rows.map((row) => ({ ...recordOf(row), facts: undefined }));
  return { results: fit(records, maxChars - size), facts, warnings: warnings.length > 0 ? warnings : undefined };
}

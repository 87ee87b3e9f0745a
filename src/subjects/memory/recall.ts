import type { Reader } from "../../ground/ledger/sql.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import type { DerivedFact } from "../../ground/protocol/methods/memory.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { type Actor, resolveScope } from "./access.ts";
import { fit } from "./budget.ts";
import type { Memory } from "./memory.ts";
import { factsOf, RECORDS, type RecordRow, recordOf } from "./rows.ts";
import { LEADS, meaningOf } from "./semantic/meaning.ts";
import { RERANKED } from "./semantic/reranker.ts";
import { withoutSecrets } from "./servers.ts";
import { LONGEST_QUERY } from "./text/question.ts";
import type { Ranked } from "./text/ranking.ts";
import { tellingTerms } from "./text/terms.ts";

/** The most that feedback adds to a text score, or takes from it. A record that matches every word scores about 8. */
const FEEDBACK_WORTH = 1.5;
/** This many of a semantic store's best are weighed beside the best by text, on top of the limit. */
const BY_MEANING = 50;
/** A model judges a match of only some words better than their count does, so with one that match loses this share. */
const PARTIAL_DISCOUNT = 0.45;
/** Rankings are read this far past the limit, since feedback reorders them. */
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

const raised = (ranked: Ranked[], worth: (one: Ranked) => number): Ranked[] =>
  ranked.map((one) => ({ ...one, score: one.score + worth(one) })).sort((a, b) => b.score - a.score);

/** The best text match scores high however little it matches, so words shared by chance could bury a paraphrase. */
function withinFirstThree(ranked: Ranked[], wanted: number | undefined): Ranked[] {
  const behind = ranked.slice(3).find(({ place }) => place === wanted);
  const [, , third] = ranked;
  if (!behind || !third) return ranked;
  return raised(ranked, ({ place }) => (place === wanted ? third.score - behind.score + 0.001 : 0));
}

/** Ranks by text, and adds what the configured models say. One that fails or is slow is left out, with a warning. */
async function search(
  memory: Memory,
  query: string,
  scopes: string[] | undefined,
  limit: number,
): Promise<{ ranked: Ranked[]; warnings: string[] }> {
  const { ledger, config } = memory;
  const warnings: string[] = [];
  const ask = <Value>(what: string, call: (signal: AbortSignal) => Promise<Value>): Promise<Value | undefined> =>
    call(AbortSignal.timeout(config.current.memory.semantic_timeout)).catch(
      (error: unknown) => void warnings.push(`${what} was left out: ${messageOf(error)}`),
    );

  const stores = query.trim() === "" ? [] : memory.semantic();
  // Secrets go first, since one may be known only by the word before it.
  const topic = stores.length > 0 ? await memory.text.withoutCommonLabels(withoutSecrets(memory, query), scopes) : "";
  const leads = await Promise.all(
    stores.map((store) => ask("A semantic search", (signal) => store.search(topic, scopes, LEADS, signal))),
  );
  const meanings = leads.flatMap((some) => (some?.length ? meaningOf(ledger, some, scopes) : []));
  const also = meanings.flatMap(({ places, closest }) => places.slice(0, limit + BY_MEANING).concat(closest ?? []));
  let ranked = await memory.text.search(query, scopes, limit, also);
  for (const { worth } of meanings) {
    ranked = raised(ranked, ({ place, partial }) => (worth(place) - PARTIAL_DISCOUNT * partial) / meanings.length);
  }
  for (const { closest } of meanings) ranked = withinFirstThree(ranked, closest);

  const rerank = memory.reranker();
  const best = rerank ? recordsRanked(ledger, ranked, scopes, RERANKED).slice(0, RERANKED) : [];
  const added =
    rerank &&
    best.length > 1 &&
    (await ask("The reranker", (signal) => rerank(withoutSecrets(memory, query), best, signal)));
  return { ranked: added ? raised(ranked, ({ place }) => added.get(place) ?? 0) : ranked, warnings };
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
  const { ledger } = memory;
  const query = whole.slice(0, LONGEST_QUERY).toWellFormed();
  const named = scope === undefined ? undefined : [scope].flat().map((name) => resolveScope(memory, actor, name));
  const scopes = named ? [...new Set(named)] : actor.scopes;
  const { ranked, warnings } = await search(memory, query, scopes, limit);

  // Nothing is awaited from here on, so no record can be forgotten between this check and the reply.
  const rows = recordsRanked(ledger, ranked, scopes, limit).slice(0, limit);
  const { facts, size } = matchingFacts(ledger, rows, query, maxChars * FACTS_SHARE);
  const records = rows.map((row) => ({ ...recordOf(row), facts: undefined }));
  return { results: fit(records, maxChars - size), facts, warnings: warnings.length > 0 ? warnings : undefined };
}

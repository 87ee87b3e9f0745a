import type { Reader } from "../../ground/ledger/sql.ts";
import type { DerivedFact, Fact, MemoryRecord } from "../../ground/protocol/methods/memory.ts";

/** The author of the records that finished tasks leave. */
export const COLIBRI = "colibri";

/** A thread's places lie in the first half of a block of this size, so that two threads never touch. */
export const PLACES_PER_THREAD = 2 ** 20;

export interface RecordRow {
  no: number;
  id: string;
  scope: string;
  thread: string | null;
  place: number;
  content: number;
  author: string;
  task: string | null;
  at: number;
  stored_at: number;
  helped: number;
  superseded_by: string | null;
  json: string;
}

export interface Content {
  text: string;
  sourceRef: string;
  facts?: Fact[];
}

/** An entry of the feed that projections follow. `record` is set if the entry added it, and it still stands. */
export interface RecordChange {
  seq: number;
  id: string;
  scope: string;
  place: number;
  record?: RecordRow;
}

export const RECORDS = "SELECT m.*, c.json FROM memories m JOIN memory_contents c ON c.no = m.content";

export const contentOf = (row: RecordRow): Content => JSON.parse(row.json);

export function recordOf(row: RecordRow): MemoryRecord {
  return {
    id: row.id,
    ...contentOf(row),
    scope: row.scope,
    thread: row.thread ?? undefined,
    at: row.at,
    author: row.author,
    task: row.task ?? undefined,
    helped: row.helped || undefined,
    supersededBy: row.superseded_by ?? undefined,
  };
}

export function standingRecord(reader: Reader, id: string): RecordRow | undefined {
  return reader.get(`${RECORDS} WHERE id = ? AND superseded_by IS NULL`, id);
}

/** The records that this one replaced, directly or not, newest first. */
export function historyOf(reader: Reader, row: RecordRow): RecordRow[] {
  return reader.all(
    `WITH RECURSIVE line (id) AS (SELECT ?1 UNION SELECT m.id FROM memories m JOIN line ON m.superseded_by = line.id)
     ${RECORDS} WHERE m.id IN line AND m.id != ?1 ORDER BY m.no DESC`,
    row.id,
  );
}

/** What was stated with a record, and what a model has read out of it. */
export function factsOf(reader: Reader, row: RecordRow): DerivedFact[] {
  const { facts = [], sourceRef } = contentOf(row);
  const derived = (list: Fact[], derivationMethod: string, derivedAt: number): DerivedFact[] =>
    list.map((fact) => ({ ...fact, record: row.id, sourceRef, derivedAt, derivationMethod }));
  const extracted = reader.get<{ json: string; method: string; derived_at: number }>(
    "SELECT json, method, derived_at FROM memory_extractions JOIN memory_contents ON no = content WHERE record = ?",
    row.no,
  );
  return [
    ...derived(facts, row.author === COLIBRI ? "ledger" : "stated", row.stored_at),
    ...(extracted ? derived(JSON.parse(extracted.json), extracted.method, extracted.derived_at) : []),
  ];
}

export function lastChange(reader: Reader): number {
  return reader.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM memory_changes")?.seq ?? 0;
}

export function readChanges(reader: Reader, after: number, upTo: number): RecordChange[] {
  const added = reader.all<RecordRow>(`${RECORDS} WHERE m.no > ? AND m.no <= ? AND superseded_by IS NULL`, after, upTo);
  return reader
    .all<RecordChange>("SELECT * FROM memory_changes WHERE seq > ? AND seq <= ? ORDER BY seq", after, upTo)
    .map((change) => ({ ...change, record: added.find(({ no }) => no === change.seq) }));
}

import type { Tx } from "../../ground/ledger/ledger.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { type Actor, resolveScope } from "./access.ts";
import type { Memory } from "./memory.ts";
import { instantOf, store } from "./remember.ts";
import { RECORDS, type RecordRow, recordOf } from "./rows.ts";

/** A page stops growing here, to stay within a frame. */
const PAGE_BYTES = 1024 * 1024;

export function listRecords(memory: Memory, actor: Actor, params: ParsedParams<"memory.list">): Result<"memory.list"> {
  const { scope, newestFirst, limit, cursor = newestFirst ? Number.MAX_SAFE_INTEGER : 0 } = params;
  const order = newestFirst ? "m.no < $cursor ORDER BY m.no DESC" : "m.no > $cursor ORDER BY m.no";
  const query = `${RECORDS} WHERE ${scope ? "scope = $scope AND" : ""} ${order} LIMIT 1`;
  const within = scope && { scope: resolveScope(memory, actor, scope) };
  const page: Result<"memory.list"> = { records: [], next: cursor };
  for (let bytes = 0; ; ) {
    const row = memory.ledger.get<RecordRow>(query, { ...within, cursor: page.next });
    if (!row) return { records: page.records };
    bytes += Buffer.byteLength(row.json + row.scope + row.thread + row.author);
    if (page.records.length === limit || (page.records.length > 0 && bytes > PAGE_BYTES)) return page;
    page.records.push(recordOf(row));
    page.next = row.no;
  }
}

export function importRecords(
  memory: Memory,
  tx: Tx,
  actor: Actor,
  { records }: ParsedParams<"memory.import">,
): Result<"memory.import"> {
  let imported = 0;
  for (const { author = actor.author, scope, at, ...record } of records) {
    if (record.id !== undefined && tx.get("SELECT 1 FROM memories WHERE id = ?", record.id)) continue;
    const draft = { ...record, author, scope: resolveScope(memory, actor, scope), at: instantOf(at, tx.now) };
    if (store(memory, tx, draft, record.id !== undefined).created) imported++;
  }
  return { imported, skipped: records.length - imported };
}

import type { Reader } from "../../ground/ledger/sql.ts";

const PAGE = 5000;

export interface Paid {
  nanos: number;
  unpriced: boolean;
}

/** What has been booked for each of some attempts. Calls have no index for this, so they are read a page at a time. */
export async function paidByAttempt(reader: Reader, attempts: Set<string>): Promise<Map<string, Paid>> {
  const paid = new Map<string, Paid>();
  for (let after = ""; attempts.size > 0; await new Promise(setImmediate)) {
    const calls = reader.all<{ id: string; attempt: string; nanos: number | null; unpriced: number | null }>(
      `SELECT id, attempt, nanos, nanos IS NULL AND payer ->> 'billing' = 'unpriced' AS unpriced
       FROM calls WHERE id > ? AND state != 'reserved' ORDER BY id LIMIT ${PAGE}`,
      after,
    );
    for (const { id, attempt, nanos, unpriced } of calls) {
      after = id;
      if (!attempts.has(attempt)) continue;
      const sum = paid.getOrInsert(attempt, { nanos: 0, unpriced: false });
      sum.nanos += nanos ?? 0;
      sum.unpriced ||= unpriced === 1;
    }
    if (calls.length < PAGE) break;
  }
  return paid;
}

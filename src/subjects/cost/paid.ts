import type { Reader } from "../../ground/ledger/sql.ts";

export interface Paid {
  nanos: number;
  unpriced: boolean;
}

/** What has been booked for some attempts together. */
export function paidFor(reader: Reader, attempts: string[]): Paid {
  const { nanos, unpriced } = reader.get(
    `SELECT coalesce(sum(nanos), 0) AS nanos, max(nanos IS NULL AND payer ->> 'billing' = 'unpriced') AS unpriced
     FROM calls INDEXED BY calls_booked WHERE state != 'reserved' AND attempt IN (SELECT value FROM json_each(?))`,
    JSON.stringify(attempts),
  ) as { nanos: number; unpriced: number | null };
  return { nanos, unpriced: unpriced === 1 };
}

import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";

export const ID_LENGTH = 8;

/** Finds an approval or a grant by its id or a unique prefix of it. */
export function findByPrefix<Row extends { id: string }>(reader: Reader, noun: "approval" | "grant", id: string): Row {
  const [row, other] = reader.all<Row>(
    `SELECT * FROM ${noun}s WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2`,
    id.trim().toLowerCase(),
  );
  if (!row) throw new ColibriError("NOT_FOUND", `No ${noun} has the id ${id}. See: colibri ${noun}s`);
  if (other) throw new ColibriError("AMBIGUOUS_ID", `${id} fits both ${row.id} and ${other.id}. Give more of the id.`);
  return row;
}

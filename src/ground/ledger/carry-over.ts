import { Database } from "bun:sqlite";
import { requireWhole } from "./damage.ts";
import type { Statements } from "./sql.ts";

/** No rows, where the ledger is gone or damaged. */
function rowsIn<Row>(file: string, sql: string): Row[] {
  try {
    requireWhole(file);
    using database = new Database(file, { readonly: true });
    return database.query<Row, []>(sql).all();
  } catch {
    return [];
  }
}

/**
 * Keeps a restored ledger from undoing what was settled since its backup. Access stays only if the `present` ledger
 * still shows it, and money that was spent stays spent. Gives the access that it ended, in words.
 */
export function carryOver(restored: Statements, present: string): string[] {
  const kept = (sql: string): string => JSON.stringify(rowsIn<{ id: string }>(present, sql).map(({ id }) => id));
  const GONE = "id NOT IN (SELECT value FROM json_each(?1))";
  const ended = [
    ...restored.all<{ what: string | null }>(
      `UPDATE tokens SET revoked_at = ?2 WHERE revoked_at IS NULL AND coalesce(expires_at > ?2, true) AND ${GONE}
       RETURNING iif(kind = 'operator', 'the token ' || name, NULL) AS what`,
      kept("SELECT id FROM tokens WHERE revoked_at IS NULL"),
      Date.now(),
    ),
    ...restored.all<{ what: string }>(
      `DELETE FROM nodes WHERE ${GONE} RETURNING 'the node ' || name AS what`,
      kept("SELECT id FROM nodes"),
    ),
    ...restored.all<{ what: string }>(
      `DELETE FROM grants WHERE ${GONE} RETURNING 'the grant: ' || text AS what`,
      kept("SELECT id FROM grants"),
    ),
  ];
  restored.run(
    `UPDATE approvals SET state = 'expired', note = 'A backup was restored.' WHERE state = 'approved' AND ${GONE}`,
    kept("SELECT id FROM approvals WHERE state = 'approved'"),
  );
  for (const row of rowsIn<object>(present, "SELECT * FROM spend WHERE kind NOT IN ('task', 'family')")) {
    const columns = Object.keys(row);
    restored.run(
      `REPLACE INTO spend SELECT ${columns.map((column) => `$${column}`)} WHERE NOT EXISTS
       (SELECT 1 FROM spend WHERE kind = $kind AND name = $name AND day = $day AND calls >= $calls)`,
      row,
    );
  }
  return ended.flatMap(({ what }) => what ?? []);
}

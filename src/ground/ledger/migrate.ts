import type { Database } from "bun:sqlite";
import { ColibriError } from "../protocol/errors.ts";
import { recordErasure, unrecordedErasure } from "./erasure.ts";
import events from "./migrations/001-events.sql" with { type: "text" };
import tasks from "./migrations/002-tasks.sql" with { type: "text" };
import panes from "./migrations/003-panes.sql" with { type: "text" };
import cost from "./migrations/004-cost.sql" with { type: "text" };
import gate from "./migrations/005-gate.sql" with { type: "text" };
import schedules from "./migrations/006-schedules.sql" with { type: "text" };
import operations from "./migrations/007-operations.sql" with { type: "text" };
import memory from "./migrations/008-memory.sql" with { type: "text" };
import gateway from "./migrations/009-gateway.sql" with { type: "text" };
import links from "./migrations/010-links.sql" with { type: "text" };
import money from "./migrations/011-money.sql" with { type: "text" };
import revisions from "./migrations/012-revisions.sql" with { type: "text" };
import evidence from "./migrations/013-evidence.sql" with { type: "text" };
import pulls from "./migrations/014-pulls.sql" with { type: "text" };
import reviews from "./migrations/015-reviews.sql" with { type: "text" };
import attention from "./migrations/016-attention.sql" with { type: "text" };
import indexes from "./migrations/017-indexes.sql" with { type: "text" };
import { Statements } from "./sql.ts";

/** Forward only. A released migration never changes; `user_version` counts those applied. */
const MIGRATIONS = [
  events,
  tasks,
  panes,
  cost,
  gate,
  schedules,
  operations,
  memory,
  gateway,
  links,
  money,
  revisions,
  evidence,
  pulls,
  reviews,
  attention,
  indexes,
];

export function migrate(database: Database): void {
  const applied = database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
  if (applied > MIGRATIONS.length) {
    throw new ColibriError(
      "CONFLICT",
      `${database.filename} has format ${applied}, and this Colibri knows ${MIGRATIONS.length}. Upgrade Colibri.`,
    );
  }
  if (applied === MIGRATIONS.length) return;
  const sql = new Statements(database);
  database.transaction(() => {
    const erased = unrecordedErasure(sql);
    for (const migration of MIGRATIONS.slice(applied)) database.run(migration);
    if (erased !== undefined) recordErasure(sql, erased);
    database.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
  })();
  sql.finalize();
}

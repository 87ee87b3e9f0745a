import type { Reader } from "../../ground/ledger/sql.ts";
import type { AttemptRow } from "./attempt-row.ts";
import type { TaskRow } from "./row.ts";

export interface AttemptSummary extends Pick<AttemptRow, "id" | "task" | "role" | "agent" | "started_at"> {
  /** 1 if it ended by finishing or failing, and 0 if it was parked, stopped or lost, or has not ended. */
  counts: number;
}

/** The attempts of some tasks, apart from checks, oldest first. */
export const summariseAttempts = (reader: Reader, rows: TaskRow[]): AttemptSummary[] =>
  reader.all(
    `SELECT id, task, role, agent, started_at,
       coalesce(stop IS NULL AND outcome ->> 'kind' IN ('done', 'failed') AND outcome ->> 'reason' IS NOT 'lost', 0) AS counts
     FROM attempts WHERE task IN (SELECT value FROM json_each(?)) AND role != 'check' ORDER BY rowid`,
    JSON.stringify(rows.map(({ no }) => no)),
  );

// Tasks and attempts in brief, read many at a time, for adding up over the whole ledger.
import type { Reader } from "../../ground/ledger/sql.ts";
import type { AttemptRow } from "./attempt-row.ts";
import type { TaskRow } from "./row.ts";

export interface TaskSummary
  extends Pick<TaskRow, "no" | "id" | "key" | "parent" | "status" | "agent" | "cost_nanos" | "unpriced"> {
  repo: string;
  isRejected: number;
  isCandidate: number;
  /** The id of the candidate that was chosen for it. */
  chosen: string | null;
  /** JSON, as in `Work`. */
  escalations: string | null;
  adoptions: string | null;
}

export interface AttemptSummary extends Pick<AttemptRow, "id" | "task" | "role" | "agent" | "started_at"> {
  /** Rises in the order in which attempts began. */
  place: number;
  /** 1 if it ended by finishing or failing, and 0 if it was parked, stopped or lost, or has not ended. */
  counts: number;
}

const SUMMARY = `no, id, key, parent, status, agent, cost_nanos, unpriced, lane ->> 'repo' AS repo,
  work -> 'rejected' IS NOT NULL AS isRejected, parent IS NOT NULL AND request ->> 'apart' IS 'candidate' AS isCandidate,
  work ->> '$.choice.candidate' AS chosen, work -> 'escalations' AS escalations, work -> 'adoptions' AS adoptions`;

/** The next tasks after a number that have no parent, and that agents have begun in a repository. Plans are left out. */
export const summariseRoots = (reader: Reader, after: number, limit: number, repo?: string): TaskSummary[] =>
  reader.all(
    `SELECT ${SUMMARY} FROM tasks INDEXED BY tasks_off_board
     WHERE kind != 'board' AND no > $after AND parent IS NULL AND (agent IS NOT NULL OR request -> 'candidates' IS NOT NULL)
       AND request ->> 'plans' IS NOT 1
       AND lane ->> 'by' = 'agent' AND lane ->> 'repo' = coalesce($repo, lane ->> 'repo') ORDER BY no LIMIT $limit`,
    { after, limit, repo: repo ?? null },
  );

/** All subtasks and candidates beneath some tasks, at any depth. */
export function summariseBeneath(reader: Reader, parents: TaskSummary[]): TaskSummary[] {
  if (parents.length === 0) return [];
  const children = reader.all<TaskSummary>(
    `SELECT ${SUMMARY} FROM tasks WHERE parent IN (SELECT value FROM json_each(?)) ORDER BY no`,
    JSON.stringify(parents.map(({ id }) => id)),
  );
  return [...children, ...summariseBeneath(reader, children)];
}

/** The attempts of some tasks, apart from checks. */
export const summariseAttempts = (reader: Reader, tasks: number[]): AttemptSummary[] =>
  reader.all(
    `SELECT rowid AS place, id, task, role, agent, started_at,
       coalesce(stop IS NULL AND outcome ->> 'kind' IN ('done', 'failed') AND outcome ->> 'reason' IS NOT 'lost', 0) AS counts
     FROM attempts WHERE task IN (SELECT value FROM json_each(?)) AND role != 'check'`,
    JSON.stringify(tasks),
  );

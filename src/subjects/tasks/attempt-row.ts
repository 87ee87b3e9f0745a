import type { Reader } from "../../ground/ledger/sql.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { type TaskRow, taskByNo } from "./row.ts";

export interface AttemptRow {
  id: string;
  task: number;
  number: number;
  agent: string;
  spec: string;
  confinement: string | null;
  acked: number;
  stop: string | null;
  outcome: string | null;
  started_at: number;
  ended_at: number | null;
  /** For an attempt on another machine: its place's id, and the runner that took its lease. */
  place: string | null;
  holder: string | null;
}

export const specOf = (attempt: AttemptRow): AttemptSpec => JSON.parse(attempt.spec);

export function attemptById(reader: Reader, id: string | undefined): AttemptRow {
  const attempt = reader.get<AttemptRow>("SELECT * FROM attempts WHERE id = ?", id ?? "");
  if (!attempt) throw new ColibriError("FENCED", `The ledger holds no attempt ${id}.`);
  return attempt;
}

/** The attempt that a runner or agent is bound to. Once it has ended, they may do nothing more in its name. */
export function liveAttemptOf(reader: Reader, caller: Pick<Caller, "attempt">): AttemptRow {
  const attempt = attemptById(reader, caller.attempt);
  if (attempt.ended_at !== null) throw new ColibriError("FENCED", `Attempt ${attempt.id} has ended.`);
  return attempt;
}

export function taskOfCaller(reader: Reader, caller: Pick<Caller, "attempt">): TaskRow {
  return taskByNo(reader, liveAttemptOf(reader, caller).task);
}

export function liveAttempts(reader: Reader): Pick<AttemptRow, "id" | "task">[] {
  return reader.all("SELECT id, task FROM attempts WHERE ended_at IS NULL");
}

/** Live attempts by agent. */
export function currentLoad(reader: Reader): Map<string, number> {
  const rows = reader.all<{ agent: string; count: number }>(
    "SELECT agent, count(*) AS count FROM attempts WHERE ended_at IS NULL GROUP BY agent",
  );
  return new Map(rows.map(({ agent, count }) => [agent, count]));
}

export const totalOf = (load: Map<string, number>): number => load.values().reduce((sum, count) => sum + count, 0);

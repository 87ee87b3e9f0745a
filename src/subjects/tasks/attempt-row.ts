import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { AttemptSpec, Role } from "../../ground/protocol/attempt-spec.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { type TaskRow, taskByNo } from "./row.ts";

export interface AttemptRow {
  id: string;
  task: number;
  number: number;
  role: Role;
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

/** Whether an attempt checks its task's own work, and not that of several tasks together. */
export const isOwnCheck = (attempt: AttemptRow): boolean => specOf(attempt).check?.purpose === "revision";

export function attemptById(reader: Reader, id: string | undefined): AttemptRow {
  const attempt = attemptWithId(reader, id ?? "");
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

/** For what a reviewer may not do: it only reads, and gives its verdict. */
export function taskOfAuthor(reader: Reader, caller: Pick<Caller, "attempt">): TaskRow {
  const { role, task } = liveAttemptOf(reader, caller);
  if (role === "review")
    throw new ColibriError("FORBIDDEN", "A reviewer cannot do this. Say what you need in a finding.");
  return taskByNo(reader, task);
}

type LiveAttempt = Pick<AttemptRow, "id" | "task" | "number" | "role" | "agent" | "place" | "stop" | "started_at">;

const LIVE = "SELECT id, task, number, role, agent, place, stop, started_at FROM attempts WHERE ended_at IS NULL";

/** These leave out the spec, which is long. */
export const liveAttempts = (reader: Reader): LiveAttempt[] => reader.all(LIVE);
export const liveAttempt = (reader: Reader, id: string): LiveAttempt | undefined =>
  reader.get(`${LIVE} AND id = ?`, id);

export const liveRoleOf = (reader: Reader, { live_attempt }: TaskRow): Role | undefined =>
  live_attempt === null ? undefined : liveAttempt(reader, live_attempt)?.role;

export const isBeingVisited = (reader: Reader, task: TaskRow): boolean => liveRoleOf(reader, task) === "visit";

export const attemptWithId = (reader: Reader, id: string): AttemptRow | undefined =>
  reader.get("SELECT * FROM attempts WHERE id = ?", id);

/** Newest first. */
export function attemptsOf(
  reader: Reader,
  task: TaskRow,
): Pick<AttemptRow, "id" | "role" | "ended_at" | "confinement">[] {
  return reader.all(
    "SELECT id, role, ended_at, confinement FROM attempts WHERE task = ? ORDER BY number DESC",
    task.no,
  );
}

export function setHolder(tx: Tx, id: string, holder: string): void {
  tx.run("UPDATE attempts SET holder = ? WHERE id = ?", holder, id);
}

/** Live attempts by agent. */
export function currentLoad(reader: Reader): Map<string, number> {
  const rows = reader.all<{ agent: string; count: number }>(
    "SELECT agent, count(*) AS count FROM attempts WHERE ended_at IS NULL GROUP BY agent",
  );
  return new Map(rows.map(({ agent, count }) => [agent, count]));
}

export const slotsUsed = (load: Map<string, number>): number => load.values().reduce((sum, count) => sum + count, 0);

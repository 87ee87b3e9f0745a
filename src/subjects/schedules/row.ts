import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Firing, Job, Schedule, Timing } from "../../ground/protocol/methods/schedules.ts";
import { taskWithId } from "../tasks/row.ts";

/** How many firings each schedule keeps. The event log has them all. */
const FIRINGS_KEPT = 1000;

export interface ScheduleRow {
  no: number;
  name: string;
  timing: string;
  job: string;
  missed: Schedule["missed"];
  grace_ms: number;
  overlap: Schedule["overlap"];
  paused: number;
  next_at: number | null;
  planned_at: number;
  restored_at: number;
  deferred_at: number | null;
  last_task: number | null;
  problem: string | null;
}

interface FiringRow extends Omit<Firing, "taskId" | "taskStatus" | "detail"> {
  taskId: string | null;
  detail: string | null;
}

const FIRINGS = `SELECT name AS schedule, due_at AS dueAt, at, outcome, count, task AS taskId, detail
  FROM firings JOIN schedules ON schedules.no = firings.schedule`;

export const timingOf = (schedule: ScheduleRow): Timing => JSON.parse(schedule.timing);
export const jobOf = (schedule: ScheduleRow): Job => JSON.parse(schedule.job);

/** With `shown`, it throws unless that is still its job. */
export function findSchedule(reader: Reader, name: string, shown?: object): ScheduleRow {
  const schedule = reader.get<ScheduleRow>("SELECT * FROM schedules WHERE name = ?", name.normalize());
  if (!schedule) throw new ColibriError("NOT_FOUND", `No schedule is named ${name}. See: colibri schedule list`);
  if (shown && !Bun.deepEquals(jobOf(schedule), shown))
    throw new ColibriError(
      "CONFLICT",
      `Schedule ${name} was changed meanwhile, so this was refused. Look at it again.`,
    );
  return schedule;
}

const firingView = (reader: Reader, row: FiringRow): Firing => ({
  ...row,
  taskId: row.taskId ?? undefined,
  taskStatus: row.taskId === null ? undefined : taskWithId(reader, row.taskId)?.status,
  detail: row.detail ?? undefined,
});

export function firingsOf(reader: Reader, schedule: ScheduleRow, limit: number): Firing[] {
  const newest = `${FIRINGS} WHERE firings.schedule = ? ORDER BY firings.no DESC LIMIT ?`;
  return reader.all<FiringRow>(newest, schedule.no, limit).map((row) => firingView(reader, row));
}

/** The times at which some schedule was due and submitted nothing, newest first. */
export function firingsNotRun(reader: Reader, since: number, limit: number): Firing[] {
  const newest = `${FIRINGS} WHERE outcome != 'submitted' AND at >= ? ORDER BY at DESC LIMIT ?`;
  return reader.all<FiringRow>(newest, since, limit).map((row) => firingView(reader, row));
}

export function scheduleView(reader: Reader, schedule: ScheduleRow): Schedule {
  return {
    name: schedule.name,
    timing: timingOf(schedule),
    job: jobOf(schedule),
    missed: schedule.missed,
    graceMs: schedule.grace_ms,
    overlap: schedule.overlap,
    paused: schedule.paused === 1,
    nextAt: schedule.next_at ?? undefined,
    last: firingsOf(reader, schedule, 1)[0],
    problem: schedule.problem ?? undefined,
  };
}

export function planNext(tx: Tx, schedule: ScheduleRow, next: number | undefined): void {
  tx.run("UPDATE schedules SET next_at = ?, planned_at = ? WHERE no = ?", next ?? null, tx.now, schedule.no);
}

/** For a restored ledger, which does not know what has run since it was saved. */
export function missTimesUntilNow(tx: Tx): void {
  tx.run("UPDATE schedules SET restored_at = ?, deferred_at = NULL", tx.now);
}

export function recordFiring(
  tx: Tx,
  schedule: ScheduleRow,
  result: Pick<Firing, "dueAt" | "outcome" | "taskId" | "detail"> & { count?: number },
): void {
  const firing: Firing = { schedule: schedule.name, at: tx.now, count: 1, ...result };
  tx.run(
    "INSERT INTO firings (schedule, due_at, at, outcome, count, task, detail) VALUES (?, ?, ?, ?, ?, ?, ?)",
    schedule.no,
    firing.dueAt,
    firing.at,
    firing.outcome,
    firing.count,
    firing.taskId ?? null,
    firing.detail ?? null,
  );
  tx.run(
    `DELETE FROM firings WHERE schedule = ?1
       AND no <= (SELECT no FROM firings WHERE schedule = ?1 ORDER BY no DESC LIMIT 1 OFFSET ${FIRINGS_KEPT})`,
    schedule.no,
  );
  if (firing.outcome === "failed" || firing.outcome === "submitted") {
    tx.run(
      "UPDATE schedules SET problem = ? WHERE no = ?",
      firing.outcome === "failed" ? (firing.detail ?? "") : null,
      schedule.no,
    );
  }
  tx.emit("schedule.fired", { firing });
}

export const countActive = (reader: Reader): number =>
  reader.get<{ count: number }>("SELECT count(*) AS count FROM schedules WHERE next_at IS NOT NULL")?.count ?? 0;

export const brokenSchedules = (reader: Reader): { name: string; problem: string }[] =>
  reader.all("SELECT name, problem FROM schedules WHERE problem IS NOT NULL ORDER BY no LIMIT 100");

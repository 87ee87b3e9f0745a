import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { hasCode, messageOf } from "../../ground/protocol/errors.ts";
import type { Job } from "../../ground/protocol/methods/schedules.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { formatDuration } from "../../ground/protocol/wording.ts";
import { findTask, type TaskRow, taskByNo } from "../tasks/row.ts";
import { cancel } from "../tasks/steering.ts";
import { type Draft, submit } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { firingsOf, jobOf, planNext, recordFiring, type ScheduleRow, timingOf } from "./row.ts";
import { timesPassed } from "./timing.ts";

export interface Scheduler {
  tasks: Tasks;
  /** Checks a job against the config in force, and pins its base as it is now. */
  draftOf(job: Job): Promise<Draft>;
}

export function unfinishedTask(reader: Reader, schedule: ScheduleRow): TaskRow | undefined {
  const task = schedule.last_task === null ? undefined : taskByNo(reader, schedule.last_task);
  return task && !isFinished(task.status) ? task : undefined;
}

export function submitJob(tasks: Tasks, tx: Tx, schedule: ScheduleRow, draft: Draft, dueAt: number): Task {
  const { task } = submit(tasks, tx, draft);
  tx.run("UPDATE schedules SET last_task = ? WHERE no = ?", findTask(tx, task.id).no, schedule.no);
  recordFiring(tx, schedule, { dueAt, outcome: "submitted", taskId: task.id });
  return task;
}

/** Applies a change unless the schedule was paused, removed or run by hand since it was read. */
export function whileUnchanged(tasks: Tasks, schedule: ScheduleRow, change: (tx: Tx) => void): Promise<void> {
  return tasks.ledger.write((tx) => {
    if (Bun.deepEquals(tx.get("SELECT * FROM schedules WHERE no = ?", schedule.no), schedule)) change(tx);
  });
}

/** Submits the job, or records why that failed. Either shares one transaction with `advance`. */
async function fire(
  { tasks, draftOf }: Scheduler,
  schedule: ScheduleRow,
  dueAt: number,
  advance: (tx: Tx) => void,
): Promise<void> {
  try {
    const draft = await draftOf(jobOf(schedule));
    await whileUnchanged(tasks, schedule, (tx) => {
      advance(tx);
      const earlier = schedule.overlap === "replace" && unfinishedTask(tx, schedule);
      if (earlier) cancel(tasks, tx, earlier);
      submitJob(tasks, tx, schedule, draft, dueAt);
    });
  } catch (error) {
    if (hasCode(error, "STORAGE_FULL")) throw error;
    const detail = messageOf(error);
    await whileUnchanged(tasks, schedule, (tx) => {
      const known = firingsOf(tx, schedule, 1)[0]?.outcome === "failed";
      advance(tx);
      recordFiring(tx, schedule, { dueAt, outcome: "failed", detail });
      if (!known) tx.emit("alert", { topic: "schedule", text: `Schedule ${schedule.name} cannot run: ${detail}` });
    });
  }
}

/** Deals with every time that has come. Only the latest can run, so a long absence never starts a burst. */
export async function fireDue(scheduler: Scheduler, schedule: ScheduleRow, first: number): Promise<void> {
  const { tasks } = scheduler;
  const now = tasks.clock.now();
  const { count, latest, next } = await timesPassed(timingOf(schedule), first, now);
  const inTime = now - latest <= schedule.grace_ms || schedule.missed === "catch-up";
  const runs = inTime && latest > schedule.restored_at;
  const advance = (tx: Tx): void => {
    const missed = runs ? count - 1 : count;
    const detail =
      first > schedule.restored_at
        ? `The daemon was stopped or the machine asleep until ${formatDuration(now - first)} later.`
        : "A backup was restored, and it may have run since that was made.";
    if (missed > 0) recordFiring(tx, schedule, { dueAt: first, outcome: "missed", count: missed, detail });
    planNext(tx, schedule, next);
  };
  if (!runs) return whileUnchanged(tasks, schedule, advance);

  const earlier = unfinishedTask(tasks.ledger, schedule);
  if (!earlier || schedule.overlap === "allow" || schedule.overlap === "replace") {
    return fire(scheduler, schedule, latest, advance);
  }
  return whileUnchanged(tasks, schedule, (tx) => {
    advance(tx);
    if (schedule.overlap === "queue" && schedule.deferred_at === null) {
      tx.run("UPDATE schedules SET deferred_at = ? WHERE no = ?", latest, schedule.no);
    } else {
      const detail = `Task ${earlier.id} was still ${earlier.status}.`;
      recordFiring(tx, schedule, { dueAt: latest, outcome: "overlapped", detail });
    }
  });
}

/** Runs the time that was waiting for its predecessor. */
export function fireDeferred(scheduler: Scheduler, schedule: ScheduleRow, dueAt: number): Promise<void> {
  return fire(scheduler, schedule, dueAt, (tx) => {
    tx.run("UPDATE schedules SET deferred_at = NULL WHERE no = ?", schedule.no);
  });
}

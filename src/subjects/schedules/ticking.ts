import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Lifecycle } from "../tasks/lifecycle.ts";
import { fireDeferred, fireDue, type Scheduler, unfinishedTask, whileUnchanged } from "./firing.ts";
import { planNext, type ScheduleRow, timingOf } from "./row.ts";
import { timesOf } from "./timing.ts";

/** Timers stand still while the machine sleeps and ignore a change of clock, so none is trusted for longer. */
const LONGEST_WAIT_MS = 30_000;
const RETRY_MS = 5000;
/** A clock that goes back further than this was wrong before, and the times since then have not really passed. */
const CORRECTION_MS = 86_400_000;

const CANDIDATES = "SELECT * FROM schedules WHERE next_at <= ?1 OR planned_at > ?1 OR deferred_at IS NOT NULL";

/** The one thing that a schedule needs done now, if any. */
function stepFor(scheduler: Scheduler, schedule: ScheduleRow): (() => Promise<void>) | undefined {
  const { tasks } = scheduler;
  const { next_at: nextAt, deferred_at: deferredAt } = schedule;
  const now = tasks.clock.now();
  if (deferredAt !== null && !unfinishedTask(tasks.ledger, schedule)) {
    return () => fireDeferred(scheduler, schedule, deferredAt);
  }
  if (nextAt === null) return undefined;
  if (nextAt <= now) return () => fireDue(scheduler, schedule, nextAt);

  // An interval follows a clock that was set back, since it counts elapsed time. Cron sits a small change out.
  const timing = timingOf(schedule);
  const setBack = schedule.planned_at - now;
  if (setBack <= (timing.kind === "interval" ? 0 : CORRECTION_MS)) return undefined;
  return async () => {
    const next = timing.kind === "interval" ? nextAt - setBack : (await timesOf(timing))(now);
    await whileUnchanged(tasks, schedule, (tx) => planNext(tx, schedule, next));
  };
}

/** Fires schedules as they come due. With none that is active, no timer runs. */
export function keepTime(scheduler: Scheduler): { wake(): void; stop(): void } & Pick<Lifecycle, "changed"> {
  const { clock, ledger, log } = scheduler.tasks;
  /** Schedules with a step under way. A slow repository holds up no other. */
  const busy = new Set<number>();
  let cancelTimer: (() => void) | undefined;
  let stopped = false;

  const take = async (schedule: ScheduleRow, step: () => Promise<void>): Promise<void> => {
    busy.add(schedule.no);
    try {
      await step();
    } catch (error) {
      if (stopped) return;
      log.error("Could not fire a schedule", error, { schedule: schedule.name });
      await new Promise<void>((resolve) => clock.after(RETRY_MS, resolve));
    }
    busy.delete(schedule.no);
    wake();
  };

  const look = (): void => {
    if (stopped) return;
    const now = clock.now();
    for (const schedule of ledger.all<ScheduleRow>(CANDIDATES, now)) {
      const step = !busy.has(schedule.no) && stepFor(scheduler, schedule);
      if (step) void take(schedule, step);
    }
    cancelTimer?.();
    const next = ledger.get<{ at: number | null }>("SELECT min(next_at) AS at FROM schedules WHERE next_at > ?", now);
    if (next?.at) cancelTimer = clock.after(Math.min(LONGEST_WAIT_MS, next.at - now), look);
  };

  let woken = false;
  function wake(): void {
    if (woken) return;
    woken = true;
    setImmediate(() => {
      woken = false;
      look();
    });
  }

  const changed: Lifecycle["changed"] = (tx, task) => {
    const awaited = "SELECT 1 FROM schedules WHERE deferred_at IS NOT NULL AND last_task = ?";
    if (isFinished(task.status) && tx.get(awaited, task.no)) tx.afterCommit(wake);
  };
  return {
    wake,
    changed,
    stop() {
      stopped = true;
      cancelTimer?.();
    },
  };
}

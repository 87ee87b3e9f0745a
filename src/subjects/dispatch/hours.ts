import type { Config } from "../../ground/config/schema.ts";
import { Alarm } from "../../ground/host/clock.ts";
import type { Why } from "../tasks/states.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** Timers stand still while the machine sleeps, so a long wait is taken in steps. */
const LONGEST_WAIT_MS = 60_000;

function onDayOf(day: number, time: string, daysLater = 0, hoursLater = 0): number {
  const [hours = 0, minutes = 0] = time.split(":").map(Number);
  const date = new Date(day);
  return new Date(
    date.getFullYear(),
    date.getMonth(),
    date.getDate() + daysLater,
    hours + hoursLater,
    minutes,
  ).getTime();
}

/** The stretch from `run_until` to `run_from` that `now` falls in, if any. Both are local times. */
export function closedHours(
  { run_until, run_from }: Pick<Config, "run_until" | "run_from">,
  now: number,
): { from: number; to: number } | undefined {
  if (run_until === undefined) return undefined;
  const from = onDayOf(now, run_until, onDayOf(now, run_until) > now ? -1 : 0);
  const to =
    run_from === undefined
      ? onDayOf(from, run_until, 0, 12)
      : onDayOf(from, run_from, onDayOf(from, run_from) <= from ? 1 : 0);
  return now < to ? { from, to } : undefined;
}

/** Starts nothing outside the operator's hours, unless they have said `resume` since those ended. */
export function holdOutsideHours(tasks: Tasks): { hold(): Why | undefined; alarm: Alarm } {
  const { clock, config, ledger } = tasks;
  const alarm = new Alarm(clock, () => tasks.dispatchSoon());
  const hold = (): Why | undefined => {
    const closed = closedHours(config.current, clock.now());
    if (!closed || ledger.get("SELECT 1 FROM last_resume WHERE at >= ?", closed.from)) return undefined;
    alarm.ringBy(Math.min(closed.to, clock.now() + LONGEST_WAIT_MS));
    const opens = new Date(closed.to).toTimeString().slice(0, 5);
    return {
      reason: "hours",
      detail: `Nothing starts from ${config.current.run_until} until ${opens}. To start now: colibri resume`,
    };
  };
  return { hold, alarm };
}

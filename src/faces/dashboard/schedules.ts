import { formatTime } from "../../ground/config/time.ts";
import type { Firing, Schedule, Timing } from "../../ground/protocol/methods/schedules.ts";
import { type Phrase, STATUS_TONES } from "./wording.ts";

export const readersZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

const UNITS: [unit: string, ms: number][] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
];

/** In the largest unit that loses nothing. */
export function exactDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms % size === 0) ?? ["s", 1000];
  return `${ms / size}${unit}`;
}

export function timingWording(timing: Timing): string {
  if (timing.kind === "cron") return `${timing.cron} (${timing.timezone})`;
  return timing.kind === "interval" ? `every ${exactDuration(timing.everyMs)}` : "once";
}

export function nextRun({ paused, nextAt, timing }: Schedule, word: (at: number) => string): Phrase {
  if (paused)
    return {
      text: timing.kind === "once" && timing.at <= Date.now() ? "paused past its time" : "paused",
      tone: "warning",
    };
  return { text: nextAt === undefined ? "never" : word(nextAt) };
}

/** A time in the zone that its schedule goes by, or else in the reader's own, with that zone's name. */
export function zonedTime({ timing }: Schedule, at: number): string {
  const zone = timing.kind === "cron" ? timing.timezone : readersZone();
  return `${formatTime(at - (at % 60_000), zone)} ${zone}`;
}

export const jobWording = ({ job }: Schedule): string =>
  "task" in job ? job.task.title : `routine ${job.routine.name}`;

export function firingOutcome({ outcome, count, taskId, taskStatus }: Firing): Phrase {
  if (outcome === "submitted") {
    return {
      text: `task ${taskId}${taskStatus ? ` (${taskStatus})` : ""}`,
      tone: taskStatus && STATUS_TONES[taskStatus],
    };
  }
  if (outcome === "failed") return { text: "could not submit", tone: "bad" };
  return { text: count > 1 ? `${outcome} ${count} times` : outcome, tone: "warning" };
}

import type { Firing, Schedule, Timing } from "../../ground/protocol/methods/schedules.ts";
import type { Phrase } from "./wording.ts";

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

export function nextRun({ paused, nextAt }: Schedule, word: (at: number) => string): Phrase {
  if (paused) return { text: "paused", tone: "warning" };
  return { text: nextAt === undefined ? "never" : word(nextAt) };
}

export const jobWording = ({ job }: Schedule): string =>
  "task" in job ? job.task.title : `routine ${job.routine.name}`;

export function firingOutcome({ outcome, count, taskId }: Firing): Phrase {
  if (outcome === "submitted") return { text: `task ${taskId}` };
  return { text: count > 1 ? `${outcome} ${count} times` : outcome, tone: outcome === "failed" ? "bad" : "warning" };
}

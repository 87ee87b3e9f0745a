import { parseDuration } from "../../ground/config/duration.ts";
import { checkTimezone, formatTime, parseTime } from "../../ground/config/time.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Timing } from "../../ground/protocol/methods/schedules.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";

const SHORTEST_MS = 1000;
const LONGEST_MS = 3660 * 86_400_000;
/** How many times are counted before other work gets a turn. */
const STRIDE = 200;

/** The first time later than `after`, which for an interval is the time before it. */
type Next = (after: number) => number | undefined;

const invalid = (message: string): ColibriError => new ColibriError("INVALID_PARAMS", message);

/** The one source of a schedule's times, for firing, catching up and previewing alike. */
export async function timesOf(timing: Timing): Promise<Next> {
  if (timing.kind === "interval") return (after) => after + timing.everyMs;
  if (timing.kind === "once") return (after) => (timing.at > after ? timing.at : undefined);
  return (await import("./cron.ts")).cronTimes(timing.cron, timing.timezone);
}

export function readDuration(field: string, text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw invalid(`${field}: "${text}" is not a duration. Try 90s, 10m, 2h or 1d.`);
  if (ms < SHORTEST_MS || ms > LONGEST_MS) throw invalid(`${field}: must be between a second and ten years.`);
  return ms;
}

/** Reads when a new schedule is due, and gives its first time. */
export async function readTiming(
  { cron, every, at, timezone: zone }: ParsedParams<"schedule.create">,
  now: number,
): Promise<{ timing: Timing; first: number }> {
  const timezone = checkTimezone(zone);
  if (cron !== undefined) {
    if (every !== undefined || at !== undefined) throw invalid("cron cannot be combined with every or at.");
    const timing: Timing = { kind: "cron", cron: cron.trim(), timezone };
    const first = (await timesOf(timing))(now);
    if (first === undefined) throw invalid(`cron: "${cron}" names a day that never comes.`);
    return { timing, first };
  }
  const start = at === undefined ? undefined : parseTime(at, { now, timezone, direction: "future" });
  if (start !== undefined && start < now) throw invalid(`at: ${formatTime(start, timezone)} (${timezone}) has passed.`);
  if (every !== undefined) {
    const everyMs = readDuration("every", every);
    return { timing: { kind: "interval", everyMs }, first: start ?? now + everyMs };
  }
  if (start === undefined) throw invalid("Say when it runs, with cron, every or at.");
  return { timing: { kind: "once", at: start }, first: start };
}

interface Passed {
  count: number;
  latest: number;
  next: number | undefined;
}

/** The times from `first` up to `now`, and the one after them. */
export async function timesPassed(timing: Timing, first: number, now: number): Promise<Passed> {
  if (timing.kind === "interval") {
    const steps = Math.floor((now - first) / timing.everyMs);
    const latest = first + steps * timing.everyMs;
    return { count: steps + 1, latest, next: latest + timing.everyMs };
  }
  const after = await timesOf(timing);
  for (let count = 1, latest = first; ; count++) {
    const next = after(latest);
    if (next === undefined || next > now) return { count, latest, next };
    latest = next;
    if (count % STRIDE === 0) await new Promise(setImmediate);
  }
}

export async function preview(
  { cron, timezone: zone, after = "now", count = 5 }: ParsedParams<"schedule.preview">,
  now: number,
): Promise<Result<"schedule.preview">> {
  const timezone = checkTimezone(zone);
  const next = await timesOf({ kind: "cron", cron: cron.trim(), timezone });
  const start = typeof after === "number" ? after : parseTime(after, { now, timezone, direction: "future" });
  const times: string[] = [];
  for (let at = next(start); at !== undefined && times.length < count; at = next(at)) {
    times.push(new Date(at).toISOString());
  }
  return { times };
}

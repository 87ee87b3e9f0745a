import { Cron, type CronOptions } from "croner";
import { ColibriError, messageOf } from "../../ground/protocol/errors.ts";

const NANOS_PER_MINUTE = 60e9;
/** A job with `*` or a step in its minute or hour follows real time. Any other names times of day. */
const FIXED_TIMES = /^[\d,-]+\s+[\d,-]+\s/;

function parse(expression: string, zone: Pick<CronOptions, "timezone" | "utcOffset">): Cron {
  try {
    // Croner would take text with a colon in it for a date.
    if (expression.includes(":")) throw new Error("it holds a colon");
    return new Cron(expression, { ...zone, mode: "5-part", fixedTimeRule: "no-wildcard" });
  } catch (error) {
    const cause = messageOf(error)
      .replace(/^CronPattern: /, "")
      .replace(/^invalid configuration format.*/, "it does not have five fields");
    const form = '"minute hour day month weekday", as in "0 9 * * mon-fri"';
    throw new ColibriError("INVALID_PARAMS", `cron: "${expression}" is not ${form}: ${cause}`);
  }
}

/** Croner drops a time in a gap that ends at midnight, as Greenland's does. This gives the end of such a gap. */
function endOfSwallowingGap(expression: string, timezone: string, after: number, before: number): number | undefined {
  const start = Temporal.Instant.fromEpochMilliseconds(after).toZonedDateTimeISO(timezone);
  for (let change = start.getTimeZoneTransition("next"); change; change = change.getTimeZoneTransition("next")) {
    const at = change.epochMilliseconds;
    if (at >= before) break;
    if (change.hour !== 0) continue;
    const utcOffset = change.subtract({ seconds: 1 }).offsetNanoseconds / NANOS_PER_MINUTE;
    const gapMs = (change.offsetNanoseconds / NANOS_PER_MINUTE - utcOffset) * 60_000;
    const unchanged = parse(expression, { utcOffset }).nextRun(new Date(at - 1000));
    if (unchanged && unchanged.getTime() < at + gapMs) return at;
  }
  return undefined;
}

/** Gives the function for an expression's first time after a moment. */
export function cronTimes(expression: string, timezone: string): (after: number) => number | undefined {
  const cron = parse(expression, { timezone });
  return (after) => {
    const next = cron.nextRun(new Date(after))?.getTime();
    if (next === undefined || !FIXED_TIMES.test(expression)) return next;
    return endOfSwallowingGap(expression, timezone, after, next) ?? next;
  };
}

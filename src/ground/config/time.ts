import { ColibriError } from "../protocol/errors.ts";
import { parseDuration } from "./duration.ts";

const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAYS_FROM_NOW: Record<string, number> = { yesterday: -1, today: 0, tomorrow: 1 };
const TIME_OF_DAY = /(?:^|\s)(?:at )?(\d{1,2})(?:[:.](\d\d)(?::(\d\d))?)? ?(am|pm)?(?=\s|$)/;

/** `formatTime` runs in browsers too, and not all of them have Temporal. */
const TIME_PARTS: Intl.DateTimeFormatOptions = {
  weekday: "short",
  year: "numeric",
  month: "2-digit",
  day: "2-digit",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
};

interface TimeContext {
  now: number;
  timezone: string;
  /** Which way "9:00", "monday" and "2h" point. */
  direction: "past" | "future";
}

export const localTimezone = (): string => Temporal.Now.timeZoneId();

/** The zone's name as the time zone database spells it. */
export function checkTimezone(name: string = localTimezone()): string {
  try {
    return Temporal.Now.zonedDateTimeISO(name.trim()).timeZoneId;
  } catch {
    throw new ColibriError("INVALID_PARAMS", `${name} is not a time zone. Use a name such as Europe/Berlin or UTC.`);
  }
}

/** Reads a moment as people type it: "in 2h", "8h ago", "22:30", "tomorrow 9am", "friday noon", or ISO 8601. */
export function parseTime(text: string, context: TimeContext): number {
  const input = text
    .trim()
    .toLowerCase()
    .replace(/[\s,]+/g, " ");
  try {
    const at = relative(input, context) ?? dated(input, context) ?? spoken(input, context);
    if (at !== undefined) return Temporal.Instant.fromEpochMilliseconds(at).epochMilliseconds;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  const examples =
    context.direction === "past" ? '"8h", "yesterday 18:00", "friday"' : '"in 2h", "22:30", "tomorrow 9am"';
  throw new ColibriError("INVALID_PARAMS", `"${text}" is not a time. Try ${examples} or "2027-03-01 09:00".`);
}

function relative(input: string, { now, direction }: TimeContext): number | undefined {
  if (input === "now") return now;
  const [, ahead, length = "", ago] = /^(in |\+)?(.*?)( ago)?$/.exec(input) ?? [];
  const ms = parseDuration(length);
  if (ms === undefined || (ahead && ago)) return undefined;
  return ago || (!ahead && direction === "past") ? now - ms : now + ms;
}

function dated(input: string, { timezone }: TimeContext): number | undefined {
  if (!/^\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.]*(z|[+-][\d:]+)?$/.test(input)) return undefined;
  if (/(z|:\d\d[\d.]*[+-][\d:]+)$/.test(input)) return Temporal.Instant.from(input).epochMilliseconds;
  return Temporal.PlainDateTime.from(input).toZonedDateTime(timezone).epochMilliseconds;
}

function timeOfDay(
  [, hours, minutes = "0", seconds = "0", half]: RegExpExecArray,
  evening: boolean,
): Temporal.PlainTime {
  let hour = Number(hours);
  if (half && (hour < 1 || hour > 12)) throw new RangeError("No such hour");
  if (half) hour = (hour % 12) + (half === "pm" ? 12 : 0);
  else if (evening && hour >= 6 && hour <= 12) hour = (hour + 12) % 24;
  return new Temporal.PlainTime(hour, Number(minutes), Number(seconds));
}

/** A day, a time of day, or both. What is left open is the nearest that lies in the wanted direction. */
function spoken(input: string, { now, timezone, direction }: TimeContext): number | undefined {
  // A bare number could be an hour, or a duration that lacks its unit.
  if (/^\d*$/.test(input)) return undefined;
  const words = input.replace("noon", "12pm").replace("midnight", "12am");
  const clock = TIME_OF_DAY.exec(words);
  const day = words
    .replace(TIME_OF_DAY, "")
    .replace(/^ ?(on |next |last )?/, "")
    .trim();
  if (day === "tonight" && !clock) return undefined;
  const plainTime = clock ? timeOfDay(clock, day === "tonight") : undefined;
  const on = (date: Temporal.PlainDate): number =>
    date.toZonedDateTime({ timeZone: timezone, plainTime }).epochMilliseconds;

  if (/^\d{4}-\d\d-\d\d$/.test(day)) return on(Temporal.PlainDate.from(day));
  const today = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(timezone).toPlainDate();
  if (Object.hasOwn(DAYS_FROM_NOW, day)) return on(today.add({ days: DAYS_FROM_NOW[day] }));
  const weekday = WEEKDAYS.findIndex((name) => day.length >= 3 && name.startsWith(day)) + 1;
  if (!weekday && day !== "" && day !== "tonight") return undefined;
  const step = direction === "past" ? -1 : 1;
  const skipsToday = weekday > 0 && /\b(next|last) /.test(words);
  for (let date = skipsToday ? today.add({ days: step }) : today; ; date = date.add({ days: step })) {
    if ((!weekday || date.dayOfWeek === weekday) && (on(date) - now) * step > 0) return on(date);
  }
}

/** A moment as `Sat 2027-01-02 09:00`, with seconds only when it has some. */
export function formatTime(at: number, timezone?: string): string {
  const parts = new Intl.DateTimeFormat("en-US", { ...TIME_PARTS, timeZone: timezone }).formatToParts(at);
  const { weekday, year, month, day, hour, minute, second } = Object.fromEntries(parts.map((p) => [p.type, p.value]));
  return `${weekday} ${year}-${month}-${day} ${hour}:${minute}${second === "00" ? "" : `:${second}`}`;
}

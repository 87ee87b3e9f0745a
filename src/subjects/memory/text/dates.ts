import { isoDay } from "../../../ground/protocol/wording.ts";

const DAY_MS = 86_400_000;
/** Things are often written down some days after they happen. */
const DAYS_LATE = 7;

const MONTHS = "january february march april may june july august september october november december".split(" ");
const MONTH = `(${MONTHS.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|")})\\b\\.?`;
const DAY = "(\\d{1,2})(?:st|nd|rd|th)?\\b";
const YEAR = "((?:19|20)\\d\\d)\\b";
const ISO_DATE = new RegExp(`\\b${YEAR}-(\\d\\d)(?:-(\\d\\d))?(?!\\d)`);
const WRITTEN_DATE = new RegExp(`\\b(in |of |during )?(?:${DAY} (?:of )?)?${MONTH}(?: ${DAY})?(?:,? ?${YEAR})?`, "gi");
const LONE_YEAR = new RegExp(`\\b(?:in|of|during) ${YEAR}`, "i");
const RECENT_DAYS: [RegExp, number][] = [
  [/\btoday\b/i, 1],
  [/\b(?:yesterday|last night)\b/i, 2],
  [/\b(?:this|last) week\b/i, 14],
];

const TIME_WORDS =
  /\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:last|next|this) (?:\w{3}\b|night|summer|winter|spring|autumn|fall)|(?:week|weekend|month|year)s?|(?:19|20)\d\d)\b/i;

export const mentionsTime = (text: string): boolean => TIME_WORDS.test(text);

export const asksForTime = (query: string): boolean =>
  /^\W*when (?:did|was|were|is|are|will|ha[sd]|have)\b|\bhow long\b|\b(?:what|which) (?:date|day|month|year)\b/i.test(
    query,
  );

const daysFrom = (at: number, count: number): string[] =>
  Array.from({ length: count }, (_, day) => isoDay(at + day * DAY_MS));

/** The periods that a moment lies in, in UTC: its day, month and year, and its month of any year. */
export function periodsOf(at: number): string[] {
  const day = isoDay(at);
  return [day, day.slice(0, 7), day.slice(0, 4), day.slice(4, 7)];
}

/** The periods that a query names, and those in which an event of that time might have been written down. */
export function periodsIn(query: string, now: number): { exact: string[]; near: string[] } | undefined {
  const date = dateIn(query);
  if (!date) {
    const days = RECENT_DAYS.find(([words]) => words.test(query))?.[1];
    const exact = days ? daysFrom(now - (days - 1) * DAY_MS, days) : LONE_YEAR.exec(query)?.slice(1);
    return exact && { exact, near: exact };
  }
  const { year, month, day } = date;
  const start = Date.UTC(year || 2000, month, day || 1);
  const [exactDay = "", exactMonth = "", , anyYear = ""] = periodsOf(start);
  if (!year) return { exact: [anyYear], near: [anyYear] };
  if (day) return { exact: [exactDay], near: daysFrom(start - DAY_MS, DAYS_LATE + 2) };
  return { exact: [exactMonth], near: [exactMonth, ...daysFrom(Date.UTC(year, month + 1), DAYS_LATE)] };
}

/** A year or a day that is not given is NaN. */
function dateIn(query: string): { year: number; month: number; day: number } | undefined {
  const iso = ISO_DATE.exec(query);
  if (iso) return { year: Number(iso[1]), month: Number(iso[2]) - 1, day: Number(iso[3]) };
  for (const [, preposition, dayBefore, name = "", dayAfter, year] of query.matchAll(WRITTEN_DATE)) {
    // On their own, "may" and "march" are verbs.
    if (!(preposition || dayBefore || dayAfter || year)) continue;
    const month = MONTHS.findIndex((full) => full.startsWith(name.toLowerCase()));
    return { year: Number(year), month, day: Number(dayBefore ?? dayAfter) };
  }
  return undefined;
}

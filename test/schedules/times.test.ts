import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseDuration } from "../../src/ground/config/duration.ts";
import { parseTime } from "../../src/ground/config/time.ts";
import { preview } from "../../src/subjects/schedules/timing.ts";
import { startColibri } from "../support/colibri.ts";
import { refusalOf } from "../support/until.ts";

const times = async (cron, timezone, after, count) =>
  (await preview({ cron, timezone, after, count }, 0)).times.map((time) => time.slice(5, 16));

test.each([
  ["after a gap", "30 2 * * *", "America/New_York", "2027-03-13T12:00Z", ["03-14T07:00", "03-15T06:30"]],
  ["once for a gap", "0,20,40 2 * * *", "Europe/Berlin", "2027-03-27T12:00Z", ["03-28T01:00", "03-29T00:00"]],
  ["once for a gap and its end", "0 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00Z", ["03-28T01:00", "03-29T00:00"]],
  ["in a repeated hour", "30 1 * * *", "America/New_York", "2027-11-06T12:00Z", ["11-07T05:30", "11-08T06:30"]],
  ["from inside the repeat", "30 1 * * *", "America/New_York", "2027-11-07T06:10Z", ["11-08T06:30"]],
  ["east of Greenwich", "30 2 * * *", "Europe/Berlin", "2027-10-30T12:00Z", ["10-31T00:30", "11-01T01:30"]],
  ["a half-hour gap", "15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00Z", ["10-02T15:30", "10-03T15:15"]],
  ["a half-hour repeat", "45 1 * * *", "Australia/Lord_Howe", "2027-04-03T00:00Z", ["04-03T14:45", "04-04T15:15"]],
  ["a missing midnight", "0 0 * * *", "America/Santiago", "2027-09-04T12:00Z", ["09-05T04:00", "09-06T03:00"]],
  ["hourly, in both rounds", "0 * * * *", "America/New_York", "2027-11-07T04:30Z", ["11-07T05:00", "11-07T06:00"]],
  ["by real time for a starred minute", "*/20 2 * * *", "Europe/Berlin", "2027-03-27T12:00Z", ["03-29T00:00"]],
  ["after a gap up to midnight", "30 23 * * *", "America/Nuuk", "2027-03-27T12:00Z", ["03-28T01:00", "03-29T00:30"]],
  ["once for a listed hour", "30 1,13 * * *", "America/New_York", "2027-11-07T00:00Z", ["11-07T05:30", "11-07T18:30"]],
  ["at 1 and not at 10", "0 1 * * *", "UTC", "2027-01-01T01:00Z", ["01-02T01:00"]],
  ["on the day or the weekday", "0 0 1 * mon", "UTC", "2027-03-28T00:00Z", ["03-29T00:00", "04-01T00:00"]],
  ["by a nickname", "@daily", "asia/kolkata", "2027-01-01T00:00Z", ["01-01T18:30"]],
])("cron runs %s", async (_name, cron, timezone, after, expected) => {
  expect(await times(cron, timezone, after, expected.length)).toEqual(expected);
});

test("a daily job runs once on each day around every change of the clocks", async () => {
  const zones = ["America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "Africa/Cairo"];
  const property = async (timezone, hour, minute) => {
    let change = Temporal.ZonedDateTime.from(`2027-01-01T00:00[${timezone}]`);
    for (let count = 0; count < 2; count++) {
      change = change.getTimeZoneTransition("next");
      const after = change.subtract({ days: 3 }).epochMilliseconds;
      const found = (await preview({ cron: `${minute} ${hour} * * *`, timezone, after, count: 6 }, 0)).times;
      const days = found.map((time) => Temporal.Instant.from(time).toZonedDateTimeISO(timezone).toPlainDate());
      expect(days.map((day) => days[0].until(day).days)).toEqual([0, 1, 2, 3, 4, 5]);
    }
  };
  const arbitraries = [fc.constantFrom(...zones), fc.constantFrom(0, 1, 2, 3, 23), fc.nat(59)];
  await fc.assert(fc.asyncProperty(...arbitraries, property), { seed: 6, numRuns: 60 });
});

test.each([
  ["* * * *", "UTC", "cron:"],
  ["61 * * * *", "UTC", "cron:"],
  ["* * * * * *", "UTC", "cron:"],
  ["2027-01-01T00:00:00", "UTC", "cron:"],
  ["0 9 * * *", "Mars/Olympus", "not a time zone"],
])("%s in %s is refused", async (cron, timezone, cause) => {
  const error = await refusalOf(preview({ cron, timezone }, 0));
  expect(error.code).toBe("INVALID_PARAMS");
  expect(error.message).toContain(cause);
});

// A Wednesday, at 10:00 in Berlin.
const context = { now: Date.parse("2027-01-06T09:00Z"), timezone: "Europe/Berlin" };

test.each([
  ["future", "in 2h", "2027-01-06T11:00Z"],
  ["future", "in half an hour", "2027-01-06T09:30Z"],
  ["future", "22:30", "2027-01-06T21:30Z"],
  ["future", "9am", "2027-01-07T08:00Z"],
  ["future", " Tomorrow at 9 PM ", "2027-01-07T20:00Z"],
  ["future", "9:15 tomorrow", "2027-01-07T08:15Z"],
  ["future", "tonight at 11", "2027-01-06T22:00Z"],
  ["future", "tonight 2am", "2027-01-07T01:00Z"],
  ["future", "midnight", "2027-01-06T23:00Z"],
  ["future", "next Fri, noon", "2027-01-08T11:00Z"],
  ["future", "wednesday 8:00", "2027-01-13T07:00Z"],
  ["future", "next wednesday 11:00", "2027-01-13T10:00Z"],
  ["future", "2027-07-01 09:00", "2027-07-01T07:00Z"],
  ["future", "2027-07-01 9am", "2027-07-01T07:00Z"],
  ["future", "2027-07-01T09:00:00.000-04:00", "2027-07-01T13:00Z"],
  ["past", "8h", "2027-01-06T01:00Z"],
  ["past", "2 days ago", "2027-01-04T09:00Z"],
  ["past", "6pm", "2027-01-05T17:00Z"],
  ["past", "yesterday", "2027-01-04T23:00Z"],
  ["past", "monday", "2027-01-03T23:00Z"],
  ["past", "last wednesday", "2026-12-29T23:00Z"],
])("looking to the %s, %p is %s", (direction, text, expected) => {
  expect(new Date(parseTime(text, { ...context, direction }))).toEqual(new Date(expected));
});

test.each(["", "9", "soon", "25:00", "13pm", "2027-02-30", "2027-02-30T09:00Z", "in 2h ago", "in 99999999999 weeks"])(
  "%p is not a time",
  (text) => {
    expect(() => parseTime(text, { ...context, direction: "future" })).toThrow("is not a time");
  },
);

test("durations are read as people type them", () => {
  const minutes = ["1h30", "an hour", "day", "1.5 hours", "2 hours and 5 minutes", "5", "h"].map(
    (text) => parseDuration(text) / 60_000,
  );
  expect(minutes).toEqual([90, 60, 1440, 90, 125, NaN, NaN]);
});

test.each([0.5, 9e15])("a preview after %p is refused", async (after) => {
  const colibri = await startColibri();
  expect((await refusalOf(colibri.call("schedule.preview", { cron: "@daily", after }))).code).toBe("INVALID_PARAMS");
});

import { formatTime } from "../../ground/config/time.ts";
import type { Scoreboard } from "../../ground/protocol/methods/candidates.ts";
import type { Params, Result } from "../../ground/protocol/methods.ts";
import type { Query } from "./feed.ts";
import { anyOf, FIGURES_REST_MS } from "./queries.ts";

export type CostReport = Result<"cost.report">;

const EVENING_HOUR = 18;
const MORNING_HOUR = 9;

/** A period is one of these, or a date such as `2027-01-02`. */
export const PERIODS: [period: string, label: string][] = [
  ["night", "Last night"],
  ["1", "Today"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
];

export const isDate = (period: string): boolean => period.includes("-");

/** The night goes by the reader's clock, and days by the daemon's, as its caps do. */
function paramsOf(period: string): Params<"cost.report"> {
  if (period !== "night") return isDate(period) ? { days: 1, to: period } : { days: Number(period) };
  const now = new Date();
  const at = (day: number, hour: number): number => new Date(now.getFullYear(), now.getMonth(), day, hour).getTime();
  return { since: at(now.getDate() - 1, EVENING_HOUR), until: at(now.getDate(), MORNING_HOUR) };
}

export function periodWording({ from, to, moments }: CostReport): string {
  if (moments) return `${formatTime(moments.since)} to ${formatTime(moments.until)}`;
  return from === to ? to : `${from} to ${to}`;
}

export const costQuery = (period: string, by: CostReport["by"], limit?: number): Query<CostReport> => ({
  key: `cost ${period} ${by} ${limit}`,
  read: (daemon) => daemon.call("cost.report", { ...paramsOf(period), by, limit }),
  touchedBy: anyOf("pane.changed", "task.changed"),
  restMs: FIGURES_REST_MS,
});

/** The scoreboard reads each task of its period, and a dashboard asks again whenever one changes. */
const SCORE_DAYS = 30;
export const SCORE_PERIOD = `Tasks of the last ${SCORE_DAYS} days`;

export const scoreboardQuery: Query<Scoreboard> = {
  key: "scoreboard",
  read: (daemon) => daemon.call("scoreboard.get", { since: `${SCORE_DAYS}d` }),
  touchedBy: anyOf("task.changed", "landing.changed"),
  restMs: 5 * FIGURES_REST_MS,
};

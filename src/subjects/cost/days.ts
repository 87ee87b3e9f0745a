import { isoDay } from "../../ground/protocol/wording.ts";

/** Days and months follow the daemon's own time zone. */
export function dayOf(at: number, daysLater = 0): string {
  const date = new Date(at);
  return isoDay(Date.UTC(date.getFullYear(), date.getMonth(), date.getDate() + daysLater));
}

export const firstOfMonth = (at: number): string => `${dayOf(at).slice(0, 8)}01`;

export function nextMidnight(at: number): number {
  const date = new Date(at);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + 1).getTime();
}

/** A moment as the operator's clock shows it. */
export const localTime = (at: number): string => `${dayOf(at)} ${new Date(at).toTimeString().slice(0, 8)}`;

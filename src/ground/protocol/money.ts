/** Money is counted in whole nano-dollars, and turned into dollars only to be shown. */
const NANOS_PER_USD = 1e9;

export const toNanos = (usd: number): number => Math.round(usd * NANOS_PER_USD);
export const toUsd = (nanos: number): number => nanos / NANOS_PER_USD;

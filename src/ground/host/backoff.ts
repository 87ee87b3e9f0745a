/** How long to wait after this many earlier failures: `firstMs` after none, then twice as long each time, up to `longestMs`. */
export const backoffMs = (failures: number, firstMs: number, longestMs: number): number =>
  Math.min(firstMs * 2 ** failures, longestMs);

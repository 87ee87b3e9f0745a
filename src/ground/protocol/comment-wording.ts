import type { LineComment } from "./methods/reading.ts";

/** Where a comment is, as in `src/cart.js:12-14`. */
export function placeOf({ path, line, endLine = line, side }: Omit<LineComment, "text">): string {
  if (line === undefined) return path;
  return `${path}:${line}${endLine === line ? "" : `-${endLine}`}${side === "old" ? " (before the change)" : ""}`;
}

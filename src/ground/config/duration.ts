const UNITS: [pattern: RegExp, ms: number][] = [
  [/^(ms|millis|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|wks?|weeks?)$/, 604_800_000],
];
const PART = /(\d+(?:\.\d+)?)\s*([a-z]+)[\s,]*(?:and\s+)?/gy;

/** Reads a duration as people type it ("90s", "1h30m", "an hour", "2 hours and 5 minutes") into milliseconds. */
export function parseDuration(text: string): number | undefined {
  const input = text
    .trim()
    .toLowerCase()
    .replace(/^half an? /, "0.5 ")
    .replace(/^(an? |one )?(?=(second|minute|hour|day|week)\b)/, "1 ")
    .replace(/^(\d+ ?h) ?([0-5]\d)$/, "$1$2m");
  let total = 0;
  let read = 0;
  for (const [part, amount, name = ""] of input.matchAll(PART)) {
    const unit = UNITS.find(([pattern]) => pattern.test(name));
    if (!unit) return undefined;
    total += Number(amount) * unit[1];
    read += part.length;
  }
  return read > 0 && read === input.length ? Math.round(total) : undefined;
}

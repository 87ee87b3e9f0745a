/** From 2 down to -2, as trackers name them. */
const PRIORITIES = new Map(
  [
    "highest urgent blocker p0",
    "high critical p1",
    "medium normal major none nopriority p2",
    "low minor p3",
    "lowest trivial p4",
  ].flatMap((names, rank) => names.split(" ").map((name) => [name, 2 - rank] as const)),
);

const digitsOf = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(/[\s_']/g, "")
    .replace("\u2212", "-");

/** Reads `3.5`, `$3.50`, `3,50` and `1,250.25`. `1,000` could be either of two numbers, so it is not read. */
export function parseAmount(text: string): number | undefined {
  const plain = digitsOf(text)
    .replace(/^(US)?\$|(\$|USD)$|^USD/gi, "")
    .replace(/,(?=\d{3}(,\d{3})*\.)/g, "")
    .replace(/,(?=\d\d?$)/, ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : undefined;
}

/** Reads `12`, `12.0`, `100,000`, `100k` and `1.5M`. A small `m` is left alone, since it more often means minutes. */
export function parseCount(text: string): number | undefined {
  const [, digits = "", unit] = /^([-+]?[\d.,]+)([kKM])?$/.exec(digitsOf(text)) ?? [];
  if (/^[-+]?[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+)$/.test(digits))
    return unit ? undefined : Number(digits.replace(/[,.]/g, ""));
  const count = parseAmount(`${digits}e${unit === undefined ? 0 : unit === "M" ? 6 : 3}`);
  return Number.isInteger(count) ? count : undefined;
}

export const parsePriority = (text: string): number | undefined =>
  PRIORITIES.get(text.toLowerCase().replace(/[^\p{L}\d]/gu, "")) ?? parseCount(text);

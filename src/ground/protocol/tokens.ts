import type { CallSize, Tokens } from "./usage.ts";

export const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, reasoning: 0 };

/** What a token budget counts: everything sent and received, cached or not. */
export function totalOf({ input, output, cacheRead, cacheWrite }: Omit<Tokens, "reasoning">): number {
  return input + output + cacheRead + cacheWrite;
}

export const inputOf = (tokens: Tokens): number => totalOf(tokens) - tokens.output;

export function sumOf(all: Tokens[]): Tokens {
  const sum = (part: keyof Tokens): number => all.reduce((total, tokens) => total + (tokens[part] ?? 0), 0);
  return {
    input: sum("input"),
    output: sum("output"),
    cacheRead: sum("cacheRead"),
    cacheWrite: sum("cacheWrite"),
    cacheWriteHour: sum("cacheWriteHour"),
    reasoning: sum("reasoning"),
  };
}

/** A call's tokens if all of its input is written to this cache. */
export function missingCache(cache: CallSize["cache"], input: number, output: number): Tokens {
  if (cache === "none") return { ...NO_TOKENS, input, output };
  return { ...NO_TOKENS, cacheWrite: input, cacheWriteHour: cache === "short" ? 0 : input, output };
}

export function formatTokens(count: number): string {
  const [size, unit] = count >= 1e9 ? [1e9, "G"] : count >= 1e6 ? [1e6, "M"] : count >= 1e4 ? [1e3, "k"] : [1, ""];
  return `${Number((count / size).toFixed(1))}${unit}`;
}

import type { Tokens } from "./usage.ts";

export const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, reasoning: 0 };

/** What a token budget counts: everything sent and received, cached or not. */
export function totalOf({ input, output, cacheRead, cacheWrite }: Omit<Tokens, "reasoning">): number {
  return input + output + cacheRead + cacheWrite;
}

export function formatTokens(count: number): string {
  const [size, unit] = count >= 1e9 ? [1e9, "G"] : count >= 1e6 ? [1e6, "M"] : count >= 1e4 ? [1e3, "k"] : [1, ""];
  return `${Number((count / size).toFixed(1))}${unit}`;
}

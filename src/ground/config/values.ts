import { isAbsolute } from "node:path";
import { z } from "zod";
import { parseDuration } from "./duration.ts";
import { expandHome } from "./paths.ts";

/** A string that `read` turns into a value, or refuses with what was expected. */
function readWith<Value>(expected: string, read: (text: string) => Value | undefined): z.ZodType<Value, string> {
  return z.string({ error: `expected ${expected}` }).transform((text, context) => {
    const value = read(text);
    if (value === undefined) context.addIssue({ code: "custom", message: `expected ${expected}` });
    return value ?? z.NEVER;
  });
}

const SIZE_UNITS = ["b", "k", "m", "g", "t"];

function parseSize(text: string): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*(b|[kmgt](?=(?:i?b)?$))(?:i?b)?$/.exec(text.trim().toLowerCase()) ?? [];
  return unit === undefined ? undefined : Math.round(Number(amount) * 1024 ** SIZE_UNITS.indexOf(unit));
}

/** Parses to milliseconds. */
export const Duration = readWith('a duration such as "90s", "10m" or "2h"', parseDuration);

/** Parses to bytes. Units are powers of 1024. */
export const Size = readWith('a size such as "500MB" or "4GB"', parseSize);

export const HostPath = readWith("an absolute path, or one that starts with ~/", (text) =>
  isAbsolute(expandHome(text)) ? expandHome(text) : undefined,
);

export const VariableName = z
  .string()
  .regex(/^[A-Za-z_][A-Za-z0-9_]*$/, "expected the name of an environment variable, not its value");

export const Environment = z.record(VariableName, z.string());

export const Argv = z.array(z.string().transform(expandHome)).min(1);

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../ground/config/duration.ts";
import { parseAmount, parseCount, parsePriority } from "../../ground/config/numbers.ts";
import { ColibriError, messageOf } from "../../ground/protocol/errors.ts";

function readWith(read: (text: string) => number | undefined, expected: string): (text: string) => number {
  return (text) => {
    const value = read(text);
    if (value === undefined) throw new InvalidArgumentError(`Expected ${expected}.`);
    return value;
  };
}

export const integer = readWith(parseCount, "a whole number");
export const priority = readWith(parsePriority, "a whole number, or high, medium or low");
export const dollars = readWith(parseAmount, "dollars, such as 2.50");
/** Gives milliseconds. */
export const duration = readWith(parseDuration, "a duration such as 90s, 10m or 2h");

export function json(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ColibriError("INVALID_PARAMS", `Expected a JSON object, such as {"text": "hello"}. ${messageOf(error)}`);
  }
}

/** For an option that may be given more than once. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** A path, or else the name of a configured repository, which the daemon looks up. */
export function repositoryFrom(directory: string, text: string): string {
  if (/^(\w+:\/\/|git@)/.test(text))
    throw new ColibriError(
      "INVALID_REPO",
      "A repository is a checkout on this machine. Clone it first, and give its path.",
    );
  const isPath = text.includes("/") || /^\.\.?$/.test(text) || existsSync(resolve(directory, text, ".git"));
  return isPath ? resolve(directory, text) : text;
}

export const repository = (text: string): string => repositoryFrom(".", text);

/** An argument, or standard input in place of `-`. */
export async function textOrStdin(text: string): Promise<string> {
  return text === "-" ? Bun.stdin.text() : text;
}

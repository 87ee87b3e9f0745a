import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../ground/config/duration.ts";
import { ColibriError, messageOf } from "../../ground/protocol/errors.ts";

export function integer(text: string): number {
  if (!/^[-+]?\d+$/.test(text.trim())) throw new InvalidArgumentError("Expected a whole number.");
  return Number(text);
}

export function dollars(text: string): number {
  if (!/^\$?(\d+\.?\d*|\.\d+)$/.test(text.trim())) throw new InvalidArgumentError("Expected dollars, such as 2.50.");
  return Number(text.replace("$", ""));
}

/** Gives milliseconds. */
export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("Expected a duration such as 90s, 10m or 2h.");
  return ms;
}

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
  const isPath = text.includes("/") || /^\.\.?$/.test(text) || existsSync(resolve(directory, text, ".git"));
  return isPath ? resolve(directory, text) : text;
}

export const repository = (text: string): string => repositoryFrom(".", text);

/** An argument, or standard input in place of `-`. */
export async function textOrStdin(text: string): Promise<string> {
  return text === "-" ? Bun.stdin.text() : text;
}

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ColibriError } from "../protocol/errors.ts";
import { syncPath } from "./files.ts";

/** Reads what `writeSecretFile` wrote. `remedy` says what to do once a damaged file has been deleted. */
export function readSecretFile<Value>(path: string, remedy: string): Value | undefined {
  if (!existsSync(path)) return undefined;
  const text = new TextDecoder().decode(readFileSync(path));
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message could quote a token.
    throw new ColibriError("INVALID_CONFIG", `${path} is not valid JSON. Delete it, and ${remedy}.`);
  }
}

/** Replaces a JSON file that only its owner may read, whole or not at all, even across a power cut. */
export function writeSecretFile(path: string, value: unknown): void {
  const fresh = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(fresh, JSON.stringify(value), { mode: 0o600 });
  syncPath(fresh);
  renameSync(fresh, path);
  syncPath(dirname(path));
}

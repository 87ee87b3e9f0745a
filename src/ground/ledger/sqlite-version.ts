import { Database } from "bun:sqlite";
import { ColibriError } from "../protocol/errors.ts";

/** It has `octet_length` and FTS5's `secure-delete`. macOS 14.2 comes with it, so no query may need a later one. */
const OLDEST = "3.43.0";

/** Bun has a SQLite of its own, except on macOS, where it uses Apple's. */
export function sqliteVersion(): string {
  using database = new Database(":memory:");
  return String(database.query("SELECT sqlite_version()").values()[0]?.[0]);
}

export function requireSqlite(version: string = sqliteVersion()): void {
  if (Bun.semver.order(version, OLDEST) >= 0) return;
  throw new ColibriError(
    "INVALID_CONFIG",
    `This system's SQLite is ${version}, and Colibri needs ${OLDEST}, which comes with macOS 14.2.`,
  );
}

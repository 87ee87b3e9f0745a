import { SQLiteError } from "bun:sqlite";
import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { ColibriError } from "../protocol/errors.ts";

function damaged(file: string, cause: string): ColibriError {
  return new ColibriError(
    "STORAGE_DAMAGED",
    `${file} is damaged: ${cause}. Stop the daemon, and run: colibri restore BACKUP. With no backup, move ` +
      `${dirname(file)} away to start again with no tasks, history or spend. Branches in your repositories stay.`,
  );
}

/** SQLite takes an empty file for a new database, and deletes the log beside it. A new ledger is never left empty. */
export function requireWhole(file: string): void {
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === 0) throw damaged(file, "it is empty");
  if (size === undefined && existsSync(`${file}-wal`)) throw damaged(file, "it is missing, and its log is there");
}

/** An error from a database, with the way out if it means damage. */
export function explainDamage(file: string, error: unknown): unknown {
  const isDamage = error instanceof SQLiteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code ?? "");
  return isDamage ? damaged(file, error.message) : error;
}

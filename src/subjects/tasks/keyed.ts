import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import type { TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";
import { viewOf } from "./view.ts";

export function listKeyed(tasks: Tasks, params: ParsedParams<"task.keyed">): Result<"task.keyed"> {
  const { prefix, limit = 50 } = params;
  const end = `${prefix}\u{10ffff}`;
  const rows = tasks.ledger.all<TaskRow & { key: string }>(
    "SELECT * FROM tasks WHERE key >= ? AND key < min(?, ?) ORDER BY key DESC LIMIT ?",
    prefix,
    end,
    params.before ?? end,
    limit,
  );
  return { tasks: rows.map((row) => ({ ...viewOf(tasks, row), key: row.key })) };
}

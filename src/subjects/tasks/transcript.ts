import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { TranscriptEntry, TranscriptEvent } from "../../ground/protocol/attempt-event.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import type { AttemptRow } from "./attempt-row.ts";
import type { Tasks } from "./tasks.ts";

const PAGE_ENTRIES = 1000;
const PAGE_BYTES = 1024 * 1024;

/** Adds to a task's transcript, and drops its oldest entries once it passes `log_limit`. */
export function appendTranscript(
  tasks: Tasks,
  tx: Tx,
  attempt: Pick<AttemptRow, "task" | "number">,
  event: TranscriptEvent,
  at: number,
): void {
  const text = JSON.stringify(event);
  const last = tx.get<{ position: number }>(
    "SELECT position FROM transcript WHERE task = ? ORDER BY no DESC LIMIT 1",
    attempt.task,
  );
  const position = (last?.position ?? 0) + Buffer.byteLength(text);
  tx.run(
    "INSERT INTO transcript (task, position, attempt, at, event) VALUES (?, ?, ?, ?, ?)",
    attempt.task,
    position,
    attempt.number,
    Math.round(at),
    text,
  );
  const excess = position - tasks.config.current.log_limit;
  if (excess > 0) {
    tx.run(
      `DELETE FROM transcript WHERE task = ?1
         AND no < (SELECT no FROM transcript WHERE task = ?1 AND position > ?2 ORDER BY no LIMIT 1)`,
      attempt.task,
      excess,
    );
  }
  tx.afterCommit(() => tasks.activity.notify(attempt.task));
}

/** The entry to read after in order to get the last `count`. */
export function startOfLast(reader: Reader, task: number, count: number): number {
  const before = "SELECT no FROM transcript WHERE task = ? ORDER BY no DESC LIMIT 1 OFFSET ?";
  return reader.get<{ no: number }>(before, task, count)?.no ?? 0;
}

export function readTranscript(
  reader: Reader,
  task: number,
  after: number,
): { entries: TranscriptEntry[]; more: boolean } {
  const ahead = reader.all<{ no: number; position: number }>(
    `SELECT no, position FROM transcript WHERE task = ? AND no > ? ORDER BY no LIMIT ${PAGE_ENTRIES + 1}`,
    task,
    after,
  );
  const start = ahead[0]?.position ?? 0;
  const page = ahead.slice(0, PAGE_ENTRIES).filter(({ position }) => position - start <= PAGE_BYTES);
  const rows = reader.all<Omit<TranscriptEntry, "event"> & { event: string }>(
    "SELECT no, attempt, at, event FROM transcript WHERE task = ? AND no > ? AND no <= ? ORDER BY no",
    task,
    after,
    page.at(-1)?.no ?? 0,
  );
  return { entries: rows.map((row) => ({ ...row, event: JSON.parse(row.event) })), more: ahead.length > page.length };
}

/** For retention: the entries after a number, oldest first, with their sizes and whether their task is unfinished. */
export const TRANSCRIPT_SIZES = `SELECT transcript.no, at, 1 AS count, octet_length(event) AS bytes,
    status NOT IN ('done', 'failed', 'cancelled') AS held
  FROM transcript JOIN tasks ON tasks.no = task WHERE transcript.no > ? ORDER BY transcript.no`;

export function dropEntries(tx: Tx, numbers: number[]): void {
  tx.run("DELETE FROM transcript WHERE no IN (SELECT value FROM json_each(?))", JSON.stringify(numbers));
}

/** The end of what a task's agent last said. */
export function lastWords(reader: Reader, id: string): string {
  const last = `SELECT event ->> 'text' AS text FROM transcript WHERE task = (SELECT no FROM tasks WHERE id = ?)
    AND event ->> 'type' = 'message' AND event ->> 'reviewer' IS NULL ORDER BY no DESC LIMIT 1`;
  return clipEnd(reader.get<{ text: string }>(last, id)?.text ?? "", 2000);
}

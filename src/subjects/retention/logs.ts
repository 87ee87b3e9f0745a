import { statSync, truncateSync } from "node:fs";
import { attemptDirectory } from "../../ground/host/task-directory.ts";
import { erasePayloads, UNERASED_LINKS } from "../../ground/ledger/erasure.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { readMark } from "../../ground/ledger/marks.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { Cleared } from "../../ground/protocol/methods/operations.ts";
import { attemptsOf } from "../tasks/attempt-row.ts";
import { dropEntries, TRANSCRIPT_SIZES } from "../tasks/transcript.ts";
import { finishedWithFiles } from "./workspaces.ts";

/** How many rows are read before other work gets a turn. */
const PAGE = 2000;

interface Entry {
  no: number;
  at: number;
  count: number;
  bytes: number;
  /** It may not go yet. */
  held?: number;
}

/** A log in the ledger. `entries` gives a page of those after a number, oldest first. */
interface StoredLog {
  start: number;
  entries: string;
  clear(numbers: number[]): Promise<unknown>;
}

export function ledgerBytes(reader: Reader): number {
  const used = `SELECT (page_count - freelist_count) * page_size AS bytes
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
  return reader.get<{ bytes: number }>(used)?.bytes ?? 0;
}

async function* pagesOf(reader: Reader, { start, entries }: StoredLog): AsyncGenerator<Entry[]> {
  for (let after: number | undefined = start; after !== undefined; await new Promise(setImmediate)) {
    const page: Entry[] = reader.all(`${entries} LIMIT ${PAGE}`, after);
    yield page;
    after = page[PAGE - 1]?.no;
  }
}

/** Clears from the oldest entry on, up to the first that is within both limits. */
async function trim({ clock, config, ledger }: Ground, log: StoredLog, dryRun: boolean): Promise<Cleared> {
  const { log_age: age, log_size: size } = config.current.retention;
  const cutoff = clock.now() - age;
  let excess = -size;
  if (ledgerBytes(ledger) > size) {
    for await (const page of pagesOf(ledger, log)) for (const { bytes } of page) excess += bytes;
  }
  const cleared = { count: 0, bytes: 0 };
  for await (const page of pagesOf(ledger, log)) {
    const going: number[] = [];
    const within = page.some(({ no, at, count, bytes, held }) => {
      if (at > cutoff && cleared.bytes >= excess) return true;
      if (held) return false;
      going.push(no);
      cleared.count += count;
      cleared.bytes += bytes;
      return false;
    });
    if (!dryRun && going.length > 0) await log.clear(going);
    if (within) break;
  }
  return cleared;
}

/** An unfinished task keeps its transcript. */
export function trimTranscripts(ground: Ground, dryRun: boolean): Promise<Cleared> {
  const log: StoredLog = {
    start: 0,
    entries: TRANSCRIPT_SIZES,
    clear: (numbers) => ground.ledger.write((tx) => dropEntries(tx, numbers)),
  };
  return trim(ground, log, dryRun);
}

/** The chain stays, and can still be verified. */
export function trimEvents(ground: Ground, dryRun: boolean): Promise<Cleared> {
  const log: StoredLog = {
    start: readMark(ground.ledger, "cleared") ?? 0,
    entries: UNERASED_LINKS,
    clear: (numbers) => ground.ledger.write((tx) => erasePayloads(tx, numbers.at(-1) ?? 0)),
  };
  return trim(ground, log, dryRun);
}

/** Calls `prune`, which deletes some rows from before a time, until none that is past `log_age` is left. */
export async function trimRows({ config, ledger }: Ground, prune: (tx: Tx, before: number) => number): Promise<number> {
  for (let total = 0; ; ) {
    const count = await ledger.write((tx) => prune(tx, tx.now - config.current.retention.log_age));
    if (count === 0) return total;
    total += count;
  }
}

/** Empties the runner logs in directories that outlive `log_age`. Removing one would redate its directory. */
export function trimRunnerLogs(ground: Ground, dryRun: boolean): Cleared {
  const { clock, config, ledger, paths } = ground;
  const cleared = { count: 0, bytes: 0 };
  for (const task of finishedWithFiles(ground)) {
    if (clock.now() - task.updated_at < config.current.retention.log_age) break;
    for (const { id } of attemptsOf(ledger, task)) {
      const { log } = attemptDirectory(paths.state, id);
      const bytes = statSync(log, { throwIfNoEntry: false })?.size;
      if (!bytes) continue;
      if (!dryRun) truncateSync(log);
      cleared.count++;
      cleared.bytes += bytes;
    }
  }
  return cleared;
}

import { Database, type SQLiteError } from "bun:sqlite";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import type { Clock } from "../host/clock.ts";
import type { Log } from "../host/log.ts";
import { ColibriError, hasCode } from "../protocol/errors.ts";
import type { EventName, EventPayloads } from "../protocol/events.ts";
import { Batch, isStorageFault } from "./batch.ts";
import { type Head, readHead, type StoredEvent } from "./chain.ts";
import { explainDamage, requireWhole } from "./damage.ts";
import { migrate } from "./migrate.ts";
import { type Binding, type Reader, Statements } from "./sql.ts";
import { requireSqlite } from "./sqlite-version.ts";

/** The one way to change the ledger. All that a change does through it is kept, or none of it. */
export interface Tx extends Reader {
  readonly now: number;
  run: Statements["run"];
  /** Appends to the event log. */
  emit<Name extends EventName>(name: Name, payload: EventPayloads[Name]): void;
  /** Leaves an item for `gatherer` to store with the commit's others. Changes in the same commit do not see it. */
  gather<Item>(gatherer: Gatherer<Item>, item: Item): void;
  /** Runs once the change is durable, and never if it is rolled back. Effects outside the ledger belong here. */
  afterCommit(action: () => void): void;
}

/** Stores, in one go, what the changes of a commit left for it. If it throws, they all fail. */
export type Gatherer<Item> = (tx: Pick<Tx, "run" | "now">, items: Item[]) => void;

/** It must be synchronous, and may throw to undo itself. */
export type Change<Value> = (tx: Tx) => Value;

interface Queued {
  change: Change<unknown>;
  repeatable: boolean;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** The most changes in one commit, so that a flood cannot hold up everything else. */
const MAX_BATCH = 1024;
const RETRY_MS = 1000;

/** A new file gets its name only once it has a header, so that an empty one always means damage. */
function create(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const fresh = new Database(`${file}.new`);
  fresh.run("PRAGMA user_version = 0");
  fresh.close();
  renameSync(`${file}.new`, file);
}

function open(file: string): Database {
  if (process.platform === "darwin") requireSqlite();
  requireWhole(file);
  if (file !== ":memory:" && !existsSync(file)) create(file);
  const database = new Database(file, { strict: true });
  database.run(`
    PRAGMA busy_timeout = 5000;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA foreign_keys = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16384;
  `);
  migrate(database);
  return database;
}

/**
 * SQLite with group commit. Changes that arrive in one turn of the event loop share one transaction and one sync, and
 * one that fails is undone alone. A batch runs from start to end without yielding, so reads only see committed state.
 */
export class Ledger implements Reader {
  /** The newest event that is durable. */
  head: Head;
  /** Counts commits, so that a reader can tell whether what it read still holds. */
  commits = 0;
  /** For maintenance that cannot run inside a transaction, such as a checkpoint or a backup. */
  readonly database: Database;
  private readonly sql: Statements;
  private readonly followers = new Set<(events: StoredEvent[]) => void>();
  private readonly queue: Queued[] = [];
  private closed = false;
  private readonly clock: Clock;
  private readonly log: Log;

  constructor(file: string, clock: Clock, log: Log) {
    this.clock = clock;
    this.log = log;
    try {
      this.database = open(file);
      this.sql = new Statements(this.database);
      this.head = readHead(this.sql);
    } catch (error) {
      throw explainDamage(file, error);
    }
  }

  get<Row>(sql: string, ...bindings: Binding[]): Row | undefined {
    return this.sql.get(sql, ...bindings);
  }

  all<Row>(sql: string, ...bindings: Binding[]): Row[] {
    return this.sql.all(sql, ...bindings);
  }

  /**
   * Resolves once the change is on disk. Changes apply in the order queued. One that is `repeatable` touches nothing
   * but its `tx`, so it can be undone for a neighbour's failure and run again, and needs no savepoint of its own.
   */
  write<Value>(change: Change<Value>, repeatable = false): Promise<Value> {
    return new Promise((resolve, reject) => {
      if (this.closed) throw new ColibriError("DISCONNECTED", "The daemon is stopping.");
      if (this.queue.push({ change, repeatable, resolve, reject }) === 1) setImmediate(() => this.flush());
    });
  }

  /** Queues a change that nobody waits for, and logs it if it fails. On a full disk it waits for room. */
  writeLater(what: string, change: Change<unknown>): void {
    this.write(change).catch((error: unknown) => {
      if (this.closed) return;
      if (hasCode(error, "STORAGE_FULL")) this.clock.after(RETRY_MS, () => this.writeLater(what, change));
      else this.log.error(`Could not ${what}`, error);
    });
  }

  /** Calls `follower` with the events of each commit, until the returned function is called. */
  follow(follower: (events: StoredEvent[]) => void): () => void {
    this.followers.add(follower);
    return () => this.followers.delete(follower);
  }

  close(): void {
    this.closed = true;
    while (this.queue.length > 0) this.flush();
    this.sql.finalize();
    this.database.close();
  }

  private flush(): void {
    const batch = this.queue.splice(0, MAX_BATCH);
    if (batch.length === 0) return;
    if (this.queue.length > 0) setImmediate(() => this.flush());
    let tx: Batch;
    let replies: (() => void)[];
    try {
      tx = new Batch(this.sql, this.head, this.clock.now());
      replies = sharingSavepoints(batch).flatMap((group) => this.apply(tx, group));
      this.head = tx.commit();
      this.commits++;
    } catch (error) {
      if (this.database.inTransaction) this.sql.run("ROLLBACK");
      for (const { reject } of batch) reject(isStorageFault(error) ? storageFull(error) : error);
      return;
    }
    for (const reply of replies) reply();
    for (const action of tx.actions) this.guard(action);
    if (tx.events.length > 0) for (const follower of this.followers) this.guard(() => follower(tx.events));
  }

  /** Applies changes under one savepoint, or one by one if any fails, and gives the replies to send once committed. */
  private apply(tx: Batch, group: Queued[]): (() => void)[] {
    try {
      return tx.apply(() =>
        group.map(({ change, resolve }) => {
          const value = change(tx);
          return () => resolve(value);
        }),
      );
    } catch (error) {
      if (!this.database.inTransaction || isStorageFault(error)) throw error;
      return group.flatMap((one) => (group.length > 1 ? this.apply(tx, [one]) : () => one.reject(error)));
    }
  }

  private guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.log.error("An action after a commit failed", error);
    }
  }
}

/** A savepoint costs a copy of each page that is then written, so repeatable neighbours share one. */
function sharingSavepoints(batch: Queued[]): Queued[][] {
  const groups: Queued[][] = [];
  for (const queued of batch) {
    const last = groups.at(-1);
    if (queued.repeatable && last?.[0]?.repeatable) last.push(queued);
    else groups.push([queued]);
  }
  return groups;
}

function storageFull(cause: SQLiteError): ColibriError {
  return new ColibriError(
    "STORAGE_FULL",
    `The ledger could not be written (${cause.message}), so nothing was changed. Free some disk space and try again.`,
  );
}

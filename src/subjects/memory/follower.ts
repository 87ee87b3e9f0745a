import { backoffMs } from "../../ground/host/backoff.ts";
import type { Change } from "../../ground/ledger/ledger.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import type { ProjectionName } from "../../ground/protocol/methods/memory.ts";
import type { Feed } from "./feed.ts";
import type { Projection, Standing } from "./projection.ts";
import { type RecordChange, readChanges } from "./rows.ts";
import { Refusal } from "./servers.ts";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10 * 60_000;
/** A record is left out once it has failed this often in a row, while a plain note went through each time. */
const MOST_STRIKES = 3;
const PLAIN_NOTE = "The sky is blue.";
/** A file that is locked for now, and a rate limit. */
const BUSY = [409, 429];
const MOST_NAMED = 10;

/** What a projection that calls a server does with the changes. */
export interface Derivation {
  /** When these differ from last time, it starts again from the first record. */
  settings: string;
  batchSize: number;
  /** It must be safe to repeat. What it gives is committed together with the new position. */
  derive(changes: RecordChange[], signal: AbortSignal): Promise<Change<void> | undefined>;
  /** Puts a text through the server and keeps nothing, to tell a bad record from a server that takes none. */
  tryWith(text: string, signal: AbortSignal): Promise<unknown>;
}

/** Feeds a derivation, and tries again with a growing delay for as long as its server fails. */
export class Follower implements Projection {
  readonly name: ProjectionName;
  private running?: { abort: AbortController; done: Promise<void> };
  private failure?: { problem: string; count: number };
  /** Up to this change they are taken one at a time, since their batch failed. */
  private singlyUpTo = 0;
  private strikes = 0;
  private cancelRetry?: () => void;
  private stopped = false;
  private readonly ground: Ground;
  private readonly feed: Feed;
  private readonly configured: () => Derivation | undefined;

  constructor(name: ProjectionName, ground: Ground, feed: Feed, configured: () => Derivation | undefined) {
    this.name = name;
    this.ground = ground;
    this.feed = feed;
    this.configured = configured;
    ground.config.onChange(() => this.retry());
  }

  standing(): Standing | undefined {
    const derivation = this.configured();
    if (!derivation) return undefined;
    const position = this.position(derivation);
    const leftOut = this.ground.ledger.all<{ id: string }>(
      `SELECT id FROM memory_left_out JOIN memories ON no = record
       WHERE projection = ? AND record <= ? AND superseded_by IS NULL ORDER BY record DESC LIMIT ${MOST_NAMED}`,
      this.name,
      position,
    );
    const standing = { lag: this.feed.head - position, problem: this.failure?.problem };
    return leftOut.length > 0 ? { ...standing, leftOut: leftOut.map(({ id }) => id) } : standing;
  }

  wake(): void {
    if (this.running || this.cancelRetry || this.stopped || !this.standing()?.lag) return;
    const abort = new AbortController();
    const done = this.follow(abort.signal)
      .catch((error: unknown) => abort.signal.aborted || this.retryLater(error))
      .then(() => {
        this.running = undefined;
        this.wake();
      });
    this.running = { abort, done };
  }

  async rebuild(): Promise<void> {
    await this.ground.ledger.write((tx) => {
      this.running?.abort.abort();
      tx.run("DELETE FROM memory_projections WHERE name = ?", this.name);
    });
    this.retry();
  }

  async settled(): Promise<void> {
    this.retry();
    while (this.running) await this.running.done;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.cancelRetry?.();
    this.running?.abort.abort();
    await this.running?.done;
  }

  private position({ settings }: Derivation): number {
    const query = "SELECT position FROM memory_projections WHERE name = ? AND settings = ?";
    return this.ground.ledger.get<{ position: number }>(query, this.name, settings)?.position ?? 0;
  }

  /** Takes in one batch. */
  private async follow(signal: AbortSignal): Promise<void> {
    const derivation = this.configured();
    if (!derivation) return;
    const { ledger } = this.ground;
    const from = this.position(derivation);
    const upTo = Math.min(this.feed.head, from + (from < this.singlyUpTo ? 1 : derivation.batchSize));
    const changes = readChanges(ledger, from, upTo);
    let change: Change<void> | undefined;
    try {
      change = await derivation.derive(changes, signal);
    } catch (error) {
      const [suspect] = changes.flatMap(({ record }) => record ?? []);
      if (!suspect || !(await this.liesWithRecords(derivation, error, signal))) throw error;
      this.singlyUpTo = Math.max(this.singlyUpTo, upTo);
      if (changes.length > 1) return;
      if (++this.strikes < MOST_STRIKES) throw new Error(`At record ${suspect.id}: ${messageOf(error)}`);
      change = (tx) => {
        tx.run("INSERT INTO memory_left_out SELECT ?, no FROM memories WHERE no = ?", this.name, suspect.no);
      };
    }
    await ledger.write((tx) => {
      signal.throwIfAborted();
      if (from === 0) tx.run("DELETE FROM memory_left_out WHERE projection = ?", this.name);
      change?.(tx);
      tx.run("REPLACE INTO memory_projections VALUES (?, ?, ?)", this.name, derivation.settings, upTo);
    });
    this.failure = undefined;
    this.strikes = 0;
  }

  /** A busy server may let a short, new note through and hold a record back, which says nothing of the record. */
  private async liesWithRecords(derivation: Derivation, error: unknown, signal: AbortSignal): Promise<boolean> {
    const mayDo = !(error instanceof Refusal && BUSY.includes(error.status));
    const does =
      mayDo &&
      (await derivation.tryWith(PLAIN_NOTE, signal).then(
        () => true,
        () => false,
      ));
    if (!does) this.strikes = 0;
    return does;
  }

  private retryLater(error: unknown): void {
    const earlier = this.failure?.count ?? 0;
    this.failure = { problem: messageOf(error), count: earlier + 1 };
    this.cancelRetry = this.ground.clock.after(backoffMs(earlier, FIRST_RETRY_MS, LONGEST_RETRY_MS), () =>
      this.retry(),
    );
  }

  private retry(): void {
    this.cancelRetry?.();
    this.cancelRetry = undefined;
    this.wake();
  }
}

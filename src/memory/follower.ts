import type { Change } from "../ledger/ledger.ts";
import type { Ground } from "../ledger/subject.ts";
import { messageOf } from "../protocol/errors.ts";
import type { ProjectionName } from "../protocol/methods/memory.ts";
import type { Feed } from "./feed.ts";
import type { Projection, Standing } from "./projection.ts";
import { type RecordChange, readChanges } from "./rows.ts";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10 * 60_000;

/** What a projection that calls a server does with the changes. */
export interface Derivation {
  /** When these differ from last time, it starts again from the first record. */
  settings: string;
  batchSize: number;
  /** It must be safe to repeat. What it gives is committed together with the new position. */
  derive(changes: RecordChange[], signal: AbortSignal): Promise<Change<void> | undefined>;
}

/** Feeds a derivation, and tries again with a growing delay for as long as it fails. */
export class Follower implements Projection {
  readonly name: ProjectionName;
  private running?: { abort: AbortController; done: Promise<void> };
  private failure?: { problem: string; delayMs: number };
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
    return derivation && { lag: this.feed.head - this.position(derivation), problem: this.failure?.problem };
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
    const upTo = Math.min(this.feed.head, from + derivation.batchSize);
    const change = await derivation.derive(readChanges(ledger, from, upTo), signal);
    await ledger.write((tx) => {
      signal.throwIfAborted();
      change?.(tx);
      tx.run("REPLACE INTO memory_projections VALUES (?, ?, ?)", this.name, derivation.settings, upTo);
    });
    this.failure = undefined;
  }

  private retryLater(error: unknown): void {
    const delayMs = this.failure ? Math.min(this.failure.delayMs * 2, LONGEST_RETRY_MS) : FIRST_RETRY_MS;
    this.failure = { problem: messageOf(error), delayMs };
    this.cancelRetry = this.ground.clock.after(delayMs, () => this.retry());
  }

  private retry(): void {
    this.cancelRetry?.();
    this.cancelRetry = undefined;
    this.wake();
  }
}

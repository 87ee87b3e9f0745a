import type { Clock } from "./clock.ts";

const RETRY_MS = 5000;

/**
 * Background work, one job at a time for each key. A job that is asked for while it runs is run again afterwards, and
 * one that throws is tried again later, so a job should look at how things stand and do whatever is left.
 */
export class Chores<Key> {
  /** The keys whose job is running, and whether it has been asked for again. */
  private readonly running = new Map<Key, boolean>();
  private readonly job: (key: Key) => Promise<void>;
  private readonly failed: (error: unknown, key: Key) => void;
  private readonly clock: Clock;
  private readonly stopped: AbortSignal;

  constructor(
    clock: Clock,
    stopped: AbortSignal,
    job: (key: Key) => Promise<void>,
    failed: (error: unknown, key: Key) => void,
  ) {
    this.clock = clock;
    this.stopped = stopped;
    this.job = job;
    this.failed = failed;
  }

  get busy(): boolean {
    return this.running.size > 0;
  }

  wake(key: Key): void {
    const idle = !this.running.has(key);
    this.running.set(key, true);
    if (idle) void this.run(key);
  }

  private async run(key: Key): Promise<void> {
    try {
      while (this.running.get(key) && !this.stopped.aborted) {
        this.running.set(key, false);
        await this.job(key);
      }
    } catch (error) {
      if (!this.stopped.aborted) this.failed(error, key);
      this.clock.after(RETRY_MS, () => this.wake(key));
    }
    this.running.delete(key);
  }
}

import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../../../ground/host/backoff.ts";
import { watchFor } from "./location.ts";
import { HerdrError, isHerdrError, readSnapshot, type Snapshot, subscribe } from "./wire.ts";

const SESSION_EVENTS = ["created", "updated", "closed", "moved", "exited", "agent_detected"]
  .map((name) => `pane.${name}`)
  .concat("tab.closed", "workspace.closed")
  .map((type) => ({ type }));

/** herdr itself delivers events no faster than this. */
const REST_MS = 100;
/** A socket exists a moment before it listens, so an absent herdr is tried again this often before only watching. */
const TRIES_WHILE_ABSENT = 4;
const LONGEST_DELAY_MS = 30_000;

interface Observer {
  /** Runs for each snapshot, one at a time. */
  saw(snapshot: Snapshot): Promise<void>;
  /** `problem` is undefined when herdr is simply not running. */
  lost(problem: unknown): void;
}

/** Keeps an observer in step with herdr, across herdr's absence and restarts, until `stop`. */
export class Follower {
  private readonly path: string;
  private readonly observer: Observer;
  private stopped = false;
  private failures = 0;
  private woken = Promise.withResolvers<void>();

  constructor(path: string, observer: Observer) {
    this.path = path;
    this.observer = observer;
  }

  /** Asks for a fresh snapshot. */
  readonly hint = (): void => this.woken.resolve();

  stop(): void {
    this.stopped = true;
    this.hint();
  }

  async run(): Promise<void> {
    while (!this.stopped) {
      const { promise: replaced, resolve } = Promise.withResolvers<void>();
      using _watch = watchFor(this.path, resolve);
      const failure = await this.follow().catch((error: unknown) => error);
      if (this.stopped) return;
      const absent = isHerdrError(failure, "ENOENT", "ECONNREFUSED", "ECONNRESET", "EPIPE", "closed");
      this.observer.lost(absent ? undefined : failure);

      this.woken = Promise.withResolvers();
      const delay = backoffMs(this.failures++, REST_MS, LONGEST_DELAY_MS);
      const waits = [replaced.then(() => "replaced"), this.woken.promise];
      const gone = isHerdrError(failure, "ENOENT", "ECONNREFUSED") && this.failures > TRIES_WHILE_ABSENT;
      if (!gone) waits.push(sleep(delay, undefined, { ref: false }));
      if ((await Promise.race(waits)) === "replaced") this.failures = 0;
    }
  }

  /** Statuses are subscribed to pane by pane, on a connection of their own: the other replays old events when made. */
  private async follow(): Promise<void> {
    const session = await subscribe(this.path, SESSION_EVENTS, this.hint);
    let statuses: Socket | undefined;
    let watched = "";
    try {
      while (!this.stopped) {
        this.woken = Promise.withResolvers();
        if (session.destroyed) throw new HerdrError("closed", "herdr closed the connection");
        const snapshot = await readSnapshot(this.path);
        if (this.stopped) return;
        await this.observer.saw(snapshot);
        const ids = snapshot.panes.map(({ pane_id }) => pane_id).sort();
        if (ids.join() !== watched || statuses?.destroyed) {
          statuses?.destroy();
          statuses = await this.watchStatuses(ids);
          watched = statuses ? ids.join() : "";
          // A status may have changed while nothing was listening.
          this.hint();
        } else {
          this.failures = 0;
        }
        await this.woken.promise;
        await sleep(REST_MS);
      }
    } finally {
      for (const socket of [session, statuses]) socket?.off("close", this.hint).destroy();
    }
  }

  /** One pane that has gone meanwhile fails the whole subscription. The next snapshot will be without it. */
  private async watchStatuses(ids: string[]): Promise<Socket | undefined> {
    const subscriptions = ids.map((pane_id) => ({ type: "pane.agent_status_changed", pane_id }));
    if (ids.length === 0) return undefined;
    return subscribe(this.path, subscriptions, this.hint).catch((error) => {
      if (!isHerdrError(error, "pane_not_found")) throw error;
      return undefined;
    });
  }
}

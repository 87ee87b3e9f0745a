import type { Calls } from "../../ground/client/client.ts";
import { hasCode, messageOf } from "../../ground/protocol/errors.ts";
import type { LoggedEvent } from "../../ground/protocol/events.ts";
import type { Dashboard } from "./dashboard.ts";

const SHORTEST_REST_MS = 100;
/** A feed rests this many times as long as its last read took, so a slow one cannot keep the daemon busy. */
const REST_FACTOR = 4;

/** Something that a view shows, and the events that put it out of date. */
export interface Query<Value> {
  /** The same for queries that ask the same. */
  key: string;
  read(daemon: Calls): Promise<Value>;
  touchedBy(event: LoggedEvent): boolean;
  /** Works an event in without a read, or gives undefined where it cannot. */
  patch?(value: Value, event: LoggedEvent): Value | undefined;
  /** The least time between reads. */
  restMs?: number;
  /** For an answer that also changes with no event: how soon to read it again, if at all. */
  pollMs?(value: Value): number | undefined;
}

/** A query's answer, kept current. It reads when an event calls for it, and a burst of events shares one read. */
export class Feed<Value> {
  value?: Value;
  problem?: string;
  private answered?: Query<Value>;
  private query: Query<Value>;
  private stale = false;
  private reading = false;
  private resting?: ReturnType<typeof setTimeout>;
  private polling?: ReturnType<typeof setTimeout>;
  private stopped = false;
  private readonly dashboard: Dashboard;
  private readonly changed: () => void;
  private readonly unlisten: () => void;

  constructor(dashboard: Dashboard, query: Query<Value>, changed: () => void) {
    this.dashboard = dashboard;
    this.query = query;
    this.changed = changed;
    this.unlisten = dashboard.listen((event) => (event ? this.hear(event) : this.refresh()));
    this.refresh();
  }

  /** Whether `value` answers the query that was last asked. */
  get current(): boolean {
    return this.answered === this.query;
  }

  /** The old answer stays until the new one has come. */
  ask(query: Query<Value>): void {
    if (query.key === this.query.key) return;
    this.query = query;
    this.refresh();
  }

  /** Reads again without waiting out the rest. */
  refresh(): void {
    clearTimeout(this.resting);
    this.resting = undefined;
    this.stale = true;
    void this.read();
  }

  stop(): void {
    this.unlisten();
    clearTimeout(this.resting);
    clearTimeout(this.polling);
    this.stale = false;
    this.stopped = true;
  }

  private hear(event: LoggedEvent): void {
    if (!this.query.touchedBy(event)) return;
    // An answer that is on its way may be older than this event.
    const patched = !this.reading && this.value !== undefined && this.query.patch?.(this.value, event);
    if (patched) {
      this.value = patched;
      this.changed();
    } else {
      this.expire();
    }
  }

  private expire(): void {
    this.stale = true;
    void this.read();
  }

  private async read(): Promise<void> {
    const { query } = this;
    const { client } = this.dashboard;
    if (!client || !this.stale || this.reading || this.resting) return;
    this.stale = false;
    this.reading = true;
    const start = performance.now();
    try {
      this.value = await query.read(client);
      this.answered = query;
      this.problem = undefined;
    } catch (error) {
      if (!hasCode(error, "DISCONNECTED")) this.problem = messageOf(error);
    }
    this.reading = false;
    if (this.stopped) return;
    this.changed();
    if (query !== this.query) return this.read();
    clearTimeout(this.polling);
    const pollMs = this.current && this.value !== undefined ? query.pollMs?.(this.value) : undefined;
    if (pollMs !== undefined) this.polling = setTimeout(() => this.expire(), pollMs);
    const restMs = Math.max(query.restMs ?? SHORTEST_REST_MS, REST_FACTOR * (performance.now() - start));
    this.resting = setTimeout(() => {
      this.resting = undefined;
      void this.read();
    }, restMs);
  }
}

import type { Dashboard } from "./dashboard.ts";
import { Feed, type Query } from "./feed.ts";

/** Feeds for what is on the screen and for what one key leads to, so that going there waits for nothing. */
export class Feeds<Value> {
  private readonly feeds = new Map<string, Feed<Value>>();
  private readonly dashboard: Dashboard;
  private readonly changed: () => void;

  constructor(dashboard: Dashboard, changed: () => void) {
    this.dashboard = dashboard;
    this.changed = changed;
  }

  /** Follows these queries, and no others. */
  keep(queries: Query<Value>[]): void {
    for (const [key, feed] of this.feeds) {
      if (queries.some((query) => query.key === key)) continue;
      feed.stop();
      this.feeds.delete(key);
    }
    for (const query of queries) this.add(query);
  }

  /** Follows this query too. */
  add(query: Query<Value>): Feed<Value> {
    const feed = this.feeds.get(query.key) ?? new Feed(this.dashboard, query, this.changed);
    this.feeds.set(query.key, feed);
    return feed;
  }

  of({ key }: Query<Value>): Feed<Value> | undefined {
    return this.feeds.get(key);
  }

  stop(): void {
    this.keep([]);
  }
}

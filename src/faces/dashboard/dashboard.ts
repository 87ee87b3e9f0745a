import type { Client } from "../../ground/client/client.ts";
import { Link } from "../../ground/client/link.ts";
import { hasCode } from "../../ground/protocol/errors.ts";
import type { EventName, LoggedEvent } from "../../ground/protocol/events.ts";

/** The events that a query may depend on. */
const FOLLOWED: EventName[] = [
  "task.changed",
  "pane.changed",
  "pane.removed",
  "pane.sent",
  "approval.opened",
  "approval.closed",
  "landing.changed",
  "revision.marked",
  "schedule.changed",
  "schedule.removed",
  "schedule.fired",
  "dispatch.paused",
  "dispatch.resumed",
  "attempt.started",
  "attempt.ended",
  "node.changed",
  "node.pending",
  "alert",
];

/** Told of each event, and with none whenever the connection comes or goes. */
type Listener = (event?: LoggedEvent) => void;

/** A dashboard's one subscription to the daemon, which it takes up again after a restart. */
export class Dashboard {
  /** Present while events are being followed. */
  client?: Client;
  readonly open: () => Promise<Client>;
  private readonly link: Link;
  private readonly listeners = new Set<Listener>();
  private closed = false;

  constructor(open: () => Promise<Client>) {
    this.open = open;
    this.link = new Link(open);
  }

  /** Follows the daemon until `close`. It rejects when reconnecting cannot help, as when a sign-in has run out. */
  async follow(): Promise<void> {
    while (!this.closed) {
      const client = await this.link.connected();
      try {
        // Every feed reads afresh on a new connection, so the events missed meanwhile are not needed.
        await client.subscribe({ events: FOLLOWED }, (event) => this.tell(event));
        this.client = client;
        this.tell();
      } catch (error) {
        if (!hasCode(error, "DISCONNECTED")) throw error;
      }
      await client.closed;
      this.client = undefined;
      this.tell();
    }
  }

  /** Gives the function that stops listening. */
  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  close(): void {
    this.closed = true;
    this.link.close();
  }

  private tell(event?: LoggedEvent): void {
    for (const listener of this.listeners) listener(event);
  }
}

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
  "staging.changed",
  "revision.created",
  "revision.decided",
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
  "budget.raised",
  "report.cleared",
];

/** A dead connection shows within the first two together. */
const PING_EVERY_MS = 1500;
const SILENT_AFTER_MS = 3000;
/** A network that fails closes nothing, so a connection that stays silent for this long is made again. */
const GIVE_UP_AFTER_MS = 20_000;

/** Whether a promise is fulfilled within a time. */
function comesWithin(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(false), ms);
    void promise
      .then(
        () => resolve(true),
        () => resolve(false),
      )
      .finally(() => clearTimeout(timer));
  });
}

/** Told of each event. It is told with none when the connection comes or goes, and when anything may have changed. */
type Listener = (event?: LoggedEvent) => void;

/** A dashboard's one subscription to the daemon, which it takes up again after a restart. */
export class Dashboard {
  /** Present while events are being followed and the daemon answers. */
  client?: Client;
  private subscribed?: Client;
  private readonly dial: () => Promise<Client>;
  private readonly connections = new Set<Client>();
  private readonly link: Link;
  private readonly listeners = new Set<Listener>();
  private closed = false;

  constructor(dial: () => Promise<Client>) {
    this.dial = dial;
    this.link = new Link(this.open);
  }

  /** Makes a further connection. All of them are closed together when the daemon stays silent. */
  readonly open = async (): Promise<Client> => {
    const client = await this.dial();
    this.connections.add(client);
    void client.closed.then(() => this.connections.delete(client));
    return client;
  };

  /** Follows the daemon until `close`. It rejects when reconnecting cannot help, as when a sign-in has run out. */
  async follow(): Promise<void> {
    while (!this.closed) {
      const client = await this.link.connected();
      try {
        // Every feed reads afresh on a new connection, so the events missed meanwhile are not needed.
        await this.awaitAnswer(client.subscribe({ events: FOLLOWED }, (event) => this.tell(event)));
        this.subscribed = client;
        await this.keepPinging(client);
      } catch (error) {
        if (!hasCode(error, "DISCONNECTED")) throw error;
      }
      await client.closed;
      this.subscribed = undefined;
      this.setClient(undefined);
    }
  }

  /** The connection, once the daemon has answered on it just now. What is then sent does not lie in wait for it. */
  async reach(): Promise<Client | undefined> {
    const client = this.subscribed;
    return client && (await comesWithin(PING_EVERY_MS + SILENT_AFTER_MS, client.call("ping"))) ? client : undefined;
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

  /** It ends only by rejecting, when the connection closes. */
  private async keepPinging(client: Client): Promise<never> {
    let wake = (): void => {};
    void client.closed.then(() => wake());
    for (let before: string | undefined; ; ) {
      const { today, configReads } = await this.awaitAnswer(client.call("ping"));
      const now = `${today} ${configReads}`;
      if (!this.client || now !== before) this.setClient(client);
      before = now;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, PING_EVERY_MS);
        wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  }

  private async awaitAnswer<Answer>(answer: Promise<Answer>): Promise<Answer> {
    const timers = [
      setTimeout(() => this.setClient(undefined), SILENT_AFTER_MS),
      setTimeout(() => {
        for (const client of this.connections) client.close();
      }, GIVE_UP_AFTER_MS),
    ];
    return answer.finally(() => timers.forEach(clearTimeout));
  }

  private setClient(client: Client | undefined): void {
    this.client = client;
    this.tell();
  }

  private tell(event?: LoggedEvent): void {
    for (const listener of this.listeners) listener(event);
  }
}

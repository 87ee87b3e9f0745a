import { backoffMs } from "../../ground/host/backoff.ts";
import { Alarm } from "../../ground/host/clock.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import type { Report } from "../../ground/protocol/methods/operations.ts";
import type { Notice } from "../../ground/protocol/notice.ts";
import type { Destination } from "./destinations.ts";

const LONGEST_DELAY_MS = 15 * 60_000;
const GIVE_UP_AFTER_MS = 86_400_000;
const RETRY_MS = 5000;

interface Delivery {
  no: number;
  notice: string;
  tries: number;
  due_at: number;
}

export function undelivered(reader: Reader): Report["undelivered"] {
  return reader.all(
    `SELECT destination, count(*) AS notices, max(problem) AS problem FROM deliveries
     WHERE problem IS NOT NULL GROUP BY destination`,
  );
}

/** Gives the problem, if there was one. */
export function trySending(destination: Destination, notice: Notice): Promise<string | undefined> {
  return destination.send(notice).then(() => undefined, messageOf);
}

/** Notices that are stored until their destination has taken them. A slow destination holds up no other. */
export class Outbox {
  private readonly busy = new Set<string>();
  private readonly alarm: Alarm;
  private stopped = false;
  private readonly ground: Ground;
  private readonly destinations: () => Destination[];

  constructor(ground: Ground, destinations: () => Destination[]) {
    this.ground = ground;
    this.destinations = destinations;
    this.alarm = new Alarm(ground.clock, () => this.send());
  }

  add(tx: Tx, notice: Notice): void {
    for (const { name, kinds } of this.destinations()) {
      if (!kinds.includes(notice.kind)) continue;
      tx.run("INSERT INTO deliveries (destination, notice, due_at) VALUES (?, ?, 0)", name, JSON.stringify(notice));
      tx.afterCommit(() => void this.drain(name));
    }
  }

  /** Sends what is due. */
  send(): void {
    const waiting = this.ground.ledger.all<{ destination: string }>("SELECT DISTINCT destination FROM deliveries");
    for (const { destination } of waiting) void this.drain(destination);
  }

  stop(): void {
    this.stopped = true;
    this.alarm.stop();
  }

  private async drain(name: string): Promise<void> {
    const { clock, ledger, log } = this.ground;
    if (this.busy.has(name)) return;
    this.busy.add(name);
    try {
      while (!this.stopped) {
        const next = ledger.get<Delivery>("SELECT * FROM deliveries WHERE destination = ? ORDER BY due_at, no", name);
        if (!next) break;
        if (next.due_at > clock.now()) return this.alarm.ringBy(next.due_at);
        await this.deliver(name, next);
      }
    } catch (error) {
      if (this.stopped) return;
      log.error("Could not record a delivery", error);
      this.alarm.ringBy(clock.now() + RETRY_MS);
    } finally {
      this.busy.delete(name);
    }
  }

  private async deliver(name: string, { no, tries, notice: stored }: Delivery): Promise<void> {
    const { config, ledger, log } = this.ground;
    const notice: Notice = JSON.parse(stored);
    const destination = this.destinations().find((candidate) => candidate.name === name);
    const problem = destination && (await trySending(destination, notice));
    await ledger.write((tx) => {
      const hopeless = tries > 0 && tx.now - notice.at > GIVE_UP_AFTER_MS;
      if (problem && (tries === 0 || hopeless)) {
        log.error(hopeless ? "Gave up on a notice" : "A notice will be sent again", problem, { destination: name });
      }
      if (!problem || hopeless) return tx.run("DELETE FROM deliveries WHERE no = ?", no);
      const delay = backoffMs(tries, Math.max(config.current.retry_delay, 1), LONGEST_DELAY_MS);
      const again = "UPDATE deliveries SET tries = tries + 1, due_at = ?, problem = ? WHERE no = ?";
      return tx.run(again, tx.now + delay, problem, no);
    });
  }
}

export const countPending = (reader: Reader): number =>
  reader.get<{ count: number }>("SELECT count(*) AS count FROM deliveries")?.count ?? 0;

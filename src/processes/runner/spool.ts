import { existsSync, fsyncSync, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";
import type { Calls } from "../../ground/client/client.ts";
import type { AttemptEvent, NumberedEvent } from "../../ground/protocol/attempt-event.ts";
import { untilRoom } from "./full-disk.ts";

const BATCH_BYTES = 512 * 1024;
const TRUNCATE_AT_BYTES = 1024 * 1024;

interface Unsent {
  numbered: NumberedEvent;
  bytes: number;
}

/** Reads what an earlier runner spooled. A crash may have torn a line, which was then never sent. */
function readSpool(file: string): Unsent[] {
  if (!existsSync(file)) return [];
  return readFileSync(file, "utf8")
    .split("\n")
    .flatMap((line) => {
      try {
        return [{ numbered: JSON.parse(line), bytes: line.length }];
      } catch {
        return [];
      }
    });
}

/** Numbers an attempt's events, keeps them on disk, and sends them until the daemon has acknowledged each. */
export class Spool {
  /** Whether the attempt's last event has been spooled, by this runner or an earlier one. */
  ended: boolean;
  private seq: number;
  private unsent: Unsent[];
  private fileBytes = 0;
  private sending?: Promise<void>;
  private readonly descriptor: number;
  private readonly daemon: Calls;

  /** `acked` may be past the end of the file, if a power cut took its tail. */
  constructor(file: string, acked: number, daemon: Calls) {
    const earlier = readSpool(file);
    this.daemon = daemon;
    this.ended = earlier.some(({ numbered }) => numbered.event.type === "ended");
    this.unsent = earlier.filter(({ numbered }) => numbered.seq > acked);
    this.seq = this.unsent.at(-1)?.numbered.seq ?? acked;
    this.descriptor = openSync(file, "a");
  }

  add(event: AttemptEvent): void {
    const numbered = { seq: ++this.seq, at: Date.now(), event };
    const line = `\n${JSON.stringify(numbered)}`;
    this.ended ||= event.type === "ended";
    this.unsent.push({ numbered, bytes: Buffer.byteLength(line) });
    try {
      this.fileBytes += writeSync(this.descriptor, line);
      if (event.type === "ended" || event.type === "usage") fsyncSync(this.descriptor);
    } catch {
      // On a full disk the event is still sent from memory.
    }
    // A refusal is met again by whoever waits for the flush.
    this.flush().catch(() => {});
  }

  /** Resolves when the daemon has recorded everything, however long it is away. */
  flush(): Promise<void> {
    this.sending ??= this.send();
    return this.sending;
  }

  private async send(): Promise<void> {
    // Events added in this turn travel together.
    await Promise.resolve();
    while (this.unsent.length > 0) {
      let bytes = 0;
      const fits = (next: Unsent): boolean => {
        bytes += next.bytes;
        return bytes === next.bytes || bytes <= BATCH_BYTES;
      };
      const events = this.unsent.filter(fits).map(({ numbered }) => numbered);
      const { acked } = await untilRoom(() => this.daemon.call("attempt.report", { events }));
      this.unsent = this.unsent.filter(({ numbered }) => numbered.seq > acked);
    }
    if (this.fileBytes > TRUNCATE_AT_BYTES && !this.ended) {
      ftruncateSync(this.descriptor);
      this.fileBytes = 0;
    }
    this.sending = undefined;
  }
}

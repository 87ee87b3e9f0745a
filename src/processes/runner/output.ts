import { clipStart } from "../../ground/protocol/clip.ts";
import type { Attempt } from "./attempt.ts";

const GATHER_MS = 50;
const EVENT_LENGTH = 64 * 1024;
const TAIL_LENGTH = 8000;
/** Output is logged up to a burst and then at a steady rate, so a runaway program cannot fill a disk or the daemon. */
const BURST_LENGTH = 4 * 1024 * 1024;
const LENGTH_PER_MS = 16;

/** Turns what a process prints into `output` events. */
export class OutputLog {
  /** The end of the output, which is kept whatever was left out of the log. */
  tail = "";
  private gathered = "";
  private skipped = 0;
  private allowance = BURST_LENGTH;
  private refilledAt = performance.now();
  private timer?: ReturnType<typeof setTimeout>;
  private readonly attempt: Pick<Attempt, "emit">;

  private readonly secrets: string[];

  constructor(attempt: Pick<Attempt, "emit">, secrets: string[] = []) {
    this.secrets = secrets;
    this.attempt = attempt;
  }

  async pump(stream: ReadableStream<Uint8Array>): Promise<void> {
    const decoder = new TextDecoder();
    // A secret may be cut in two by a chunk's end, so as much as the longest is held back.
    const holdBack = Math.max(0, ...this.secrets.map(({ length }) => length));
    let held = "";
    for await (const chunk of stream) {
      held += decoder.decode(chunk, { stream: true });
      for (const secret of this.secrets) held = held.replaceAll(secret, "[secret]");
      const safe = Math.max(0, held.length - holdBack);
      this.write(held.slice(0, safe));
      held = held.slice(safe);
    }
    this.write(held + decoder.decode());
  }

  write(text: string): void {
    if (text === "") return;
    this.tail = clipStart(this.tail + text, TAIL_LENGTH);
    const now = performance.now();
    this.allowance = Math.min(BURST_LENGTH, this.allowance + (now - this.refilledAt) * LENGTH_PER_MS);
    this.refilledAt = now;
    if (this.allowance < (this.skipped > 0 ? EVENT_LENGTH : 0)) {
      this.skipped += text.length;
      return;
    }
    this.noteSkipped();
    this.allowance -= text.length;
    this.gathered += text;
    if (this.gathered.length >= EVENT_LENGTH) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }

  close(): void {
    const ending = this.skipped > 0 ? this.tail.slice(-this.skipped) : "";
    this.skipped -= ending.length;
    this.noteSkipped();
    this.gathered += ending;
    this.flush();
  }

  private noteSkipped(): void {
    if (this.skipped === 0) return;
    this.flush();
    this.attempt.emit({ type: "note", text: `${this.skipped} characters of output came too fast to be logged.` });
    this.skipped = 0;
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const [text] of this.gathered.matchAll(new RegExp(`[^]{1,${EVENT_LENGTH}}`, "gu"))) {
      this.attempt.emit({ type: "output", text });
    }
    this.gathered = "";
  }
}

import type { Orders } from "../../ground/protocol/methods/attempts.ts";

export interface Delivery {
  text: string;
  /** What the transcript shows of it, if not all. */
  logged?: string;
  /** The number of the last message in it. */
  upTo: number;
}

/** Messages that have reached the runner and not yet its agent. */
export class Inbox {
  /** The last message received. */
  last = 0;
  /** Called when messages arrive. */
  onArrival?: () => void;
  private waiting: string[] = [];

  add(messages: Orders["messages"]): void {
    for (const { no, text } of messages) {
      this.waiting.push(text);
      this.last = no;
    }
    if (messages.length > 0) this.onArrival?.();
  }

  /** Takes everything that waits, as one text. */
  take(): Delivery | undefined {
    return this.waiting.length === 0 ? undefined : { text: this.waiting.splice(0).join("\n\n"), upTo: this.last };
  }
}

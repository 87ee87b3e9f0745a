import type { HarnessEvent } from "./harnesses/harness.ts";
import type { Delivery } from "./inbox.ts";

/** What a conversation is for: how it opens, what it must end with, and what comes of it. */
export interface Assignment<Result> {
  /** What a new conversation is told first, in order. */
  readonly setting: (string | undefined)[];
  /** Those parts of the setting that would crowd the task out of its transcript. */
  readonly unlogged: (string | undefined)[];
  hear(event: HarnessEvent): void;
  /** Whether the agent has said that it has finished. */
  readonly isFinished: boolean;
  /** It has been given more to do, so what it said before is no longer the last word. */
  forget(): void;
  /** To be called when the agent has nothing more to do. Gives what it must still be asked. */
  question(): Promise<Delivery | undefined>;
  ending(): Result;
}

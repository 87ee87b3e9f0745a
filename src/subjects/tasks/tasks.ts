import { PLATFORM } from "../../ground/host/inventory.ts";
import { Signals } from "../../ground/host/signals.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { Lifecycle } from "./lifecycle.ts";

/** The task subject's shared state, which its functions take as their first argument. */
export interface Tasks extends Ground {
  readonly lifecycle: Lifecycle;
  /** Notified, by task number, after any change to a task, its transcript or its orders. */
  activity: Signals<number>;
  /** What this machine offers every agent and command. */
  hostCapabilities: Set<string>;
  /** Asks for a dispatch pass. Calls in one turn share a pass. */
  dispatchSoon(): void;
  /** Sees to it that an attempt which dispatch did not start has a runner. */
  supervise(attempt: string): void;
}

/** The other subjects are made from this, and the lifecycle from them, so it is looked up at each use. */
export function createTasks(ground: Ground, lifecycle: () => Lifecycle): Tasks {
  return {
    ...ground,
    get lifecycle() {
      return lifecycle();
    },
    activity: new Signals(),
    hostCapabilities: new Set(PLATFORM),
    dispatchSoon: () => {},
    supervise: () => {},
  };
}

import { join } from "node:path";
import { Ledger } from "../../src/ground/ledger/ledger.ts";
import { onCleanup, scratch } from "./scratch.ts";

/** A clock that moves only when told to. */
export class ManualClock {
  wall = Date.UTC(2027, 0, 4, 12);
  elapsed = 0;
  timers = new Set();

  now = () => this.wall;
  awake = () => this.elapsed;
  after = (delay, action) => {
    const timer = { at: this.elapsed + delay, action };
    this.timers.add(timer);
    return () => this.timers.delete(timer);
  };

  advance(ms) {
    this.wall += ms;
    this.elapsed += ms;
    for (const timer of [...this.timers].filter(({ at }) => at <= this.elapsed)) {
      if (this.timers.delete(timer)) timer.action();
    }
  }

  /** The wall clock moves on, and timers do not. */
  sleep(ms) {
    this.wall += ms;
  }
}

/** Whatever would be logged as an error fails the test. */
export const strictLog = {
  info() {},
  error(message, error) {
    throw new Error(message, { cause: error });
  },
};

export function openLedger(file = join(scratch(), "ledger.sqlite"), clock = new ManualClock()) {
  const ledger = new Ledger(file, clock, strictLog);
  onCleanup(() => ledger.close());
  return ledger;
}

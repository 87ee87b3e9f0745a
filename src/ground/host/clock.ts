/** Time, injected so that tests can make it jump. */
export interface Clock {
  /** Wall time, in milliseconds since the Unix epoch. */
  now(): number;
  /** Milliseconds from an arbitrary start that stand still while the machine sleeps, and never jump. */
  awake(): number;
  /** Runs `action` after this much time awake, and returns a function that calls it off. */
  after(delayMs: number, action: () => void): () => void;
}

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  awake: () => performance.now(),
  after(delayMs, action) {
    let timer: ReturnType<typeof setTimeout>;
    const arm = (left: number): void => {
      timer =
        left > LONGEST_TIMEOUT_MS
          ? setTimeout(() => arm(left - LONGEST_TIMEOUT_MS), LONGEST_TIMEOUT_MS)
          : setTimeout(action, Math.max(0, left));
    };
    arm(delayMs);
    return () => clearTimeout(timer);
  },
};

/** One timer that rings at the earliest moment asked of it. */
export class Alarm {
  /** In time awake, which is what the timer counts, however the wall clock has been set since. */
  private due = Infinity;
  private cancel?: () => void;
  private readonly clock: Clock;
  private readonly ring: () => void;

  constructor(clock: Clock, ring: () => void) {
    this.clock = clock;
    this.ring = ring;
  }

  ringBy(at: number): void {
    const delay = at - this.clock.now();
    const due = this.clock.awake() + delay;
    if (due >= this.due) return;
    this.cancel?.();
    this.due = due;
    this.cancel = this.clock.after(delay, () => {
      this.due = Infinity;
      this.ring();
    });
  }

  stop(): void {
    this.cancel?.();
    this.due = Infinity;
  }
}

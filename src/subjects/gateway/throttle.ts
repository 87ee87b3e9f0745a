import type { Clock } from "../../ground/host/clock.ts";

const MOST_FAILURES = 10;
const WINDOW_MS = 60_000;
const LOCKOUT_MS = 5 * 60_000;
const MOST_ADDRESSES = 10_000;

/** Locks out an address that keeps presenting wrong credentials. Loopback is an address like any other. */
export class Throttle {
  private readonly records = new Map<string, { failures: number[]; lockedUntil: number }>();
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** How much longer the address is locked out. */
  waitMs(address: string): number {
    return Math.max(0, (this.records.get(address)?.lockedUntil ?? 0) - this.clock.now());
  }

  fail(address: string): void {
    const now = this.clock.now();
    const failures = [...(this.records.get(address)?.failures ?? []).filter((at) => at > now - WINDOW_MS), now];
    this.records.delete(address);
    this.records.set(address, { failures, lockedUntil: failures.length >= MOST_FAILURES ? now + LOCKOUT_MS : 0 });
    if (this.records.size > MOST_ADDRESSES) this.records.delete(this.records.keys().next().value ?? "");
  }
}

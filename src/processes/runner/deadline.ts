import { systemClock } from "../../ground/host/clock.ts";

// A runner has one attempt, and so one deadline.

let deadline: { leftMs: number; expire(): void } | undefined;
let running: { since: number; cancel(): void } | undefined;
let waits = 0;

function follow(): void {
  if (!deadline) return;
  const now = systemClock.awake();
  running?.cancel();
  deadline.leftMs -= now - (running?.since ?? now);
  running = waits > 0 ? undefined : { since: now, cancel: systemClock.after(deadline.leftMs, deadline.expire) };
}

/** Calls `expire` once the attempt has worked for this long. */
export function setDeadline(workMs: number, expire: () => void): void {
  deadline = { leftMs: workMs, expire };
  follow();
}

/** Stops the deadline's clock until `outcome` comes: for whatever the daemon, the operator or a provider holds up. */
export function waitFor<Value>(outcome: Promise<Value>): Promise<Value> {
  waits++;
  follow();
  return outcome.finally(() => {
    waits--;
    follow();
  });
}

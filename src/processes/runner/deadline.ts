import { systemClock } from "../../ground/host/clock.ts";

// A runner has one attempt, and so one deadline.

let deadline: { leftMs: number; expire(): void } | undefined;
let running: { since: number; cancel?(): void } | undefined;
let waits = 0;
let openCalls = 0;

function follow(): void {
  if (!deadline) return;
  const now = systemClock.awake();
  running?.cancel?.();
  deadline.leftMs -= now - (running?.since ?? now);
  running = waits > 0 ? undefined : { since: now };
  if (running && openCalls === 0) running.cancel = systemClock.after(deadline.leftMs, deadline.expire);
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

export interface TimedCall {
  /** The provider is at work on it, so the deadline may fall. */
  heard(): void;
  /** With `wasted`, the attempt gets back the time since the call went out. */
  end(wasted: boolean): void;
}

/**
 * A model that thinks and a provider that hangs look the same until the call goes on or fails. So the deadline falls
 * inside a call only when its provider is heard from.
 */
export function timeCall(): TimedCall {
  openCalls++;
  follow();
  const leftBefore = deadline?.leftMs ?? 0;
  const heard = (): void => {
    follow();
    if (deadline && deadline.leftMs <= 0) deadline.expire();
  };
  return {
    heard,
    end(wasted) {
      if (wasted) follow();
      else heard();
      if (wasted && deadline) deadline.leftMs = Math.max(deadline.leftMs, leftBefore);
      openCalls--;
      follow();
    },
  };
}

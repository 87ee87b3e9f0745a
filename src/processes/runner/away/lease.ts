import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeDurably } from "../../../ground/host/files.ts";
import { randomId } from "../../../ground/host/ids.ts";
import { hasCode } from "../../../ground/protocol/errors.ts";
import { formatDuration } from "../../../ground/protocol/wording.ts";
import type { Attempt } from "../attempt.ts";

const RENEWALS_A_LEASE = 4;
/** Timers stand still while the machine sleeps, so the lease is checked against both clocks at least this often. */
const LONGEST_WAIT_MS = 5000;
const RETRY_MS = 500;

/** Stands for this directory: a runner that takes over here is the same holder, and one anywhere else is not. */
function holderOf({ directory }: Attempt): string {
  const file = join(directory.root, "holder");
  const known = existsSync(file) && readFileSync(file, "utf8");
  if (known) return known;
  const holder = randomId(16);
  writeDurably(file, holder);
  return holder;
}

/**
 * Takes the attempt's lease and keeps renewing it. It runs from when a renewal was sent, which is before the daemon
 * starts counting, so the attempt has stopped by the time that its task can be given to another.
 */
export async function holdLease(attempt: Attempt, leaseMs: number): Promise<void> {
  const holder = holderOf(attempt);
  const stamp = (): (() => number) => {
    const [wall, awake] = [Date.now(), performance.now()];
    return () => Math.max(Date.now() - wall, performance.now() - awake);
  };
  let sinceRenewal = stamp();
  const renew = async (): Promise<void> => {
    const sinceSent = stamp();
    await attempt.daemon.call("attempt.renew", { holder });
    sinceRenewal = sinceSent;
  };
  const stop = (): void => attempt.interrupt({ kind: "stopped" });
  const keepRenewing = async (): Promise<never> => {
    for (;;) {
      await Bun.sleep(Math.max(0, leaseMs / RENEWALS_A_LEASE - sinceRenewal()));
      await renew().catch((error) => (hasCode(error, "STORAGE_FULL") ? Bun.sleep(RETRY_MS) : Promise.reject(error)));
    }
  };
  try {
    await renew();
  } catch (error) {
    // An attempt that was given up may still have spend to report.
    if (hasCode(error, "FENCED")) return stop();
    throw error;
  }
  keepRenewing().catch(stop);
  const detail = `Its runner was cut off from the gateway for ${formatDuration(leaseMs)}, and stopped.`;
  const watch = (): void => {
    const left = leaseMs - sinceRenewal();
    if (left > 0) setTimeout(watch, Math.min(left, LONGEST_WAIT_MS));
    else attempt.interrupt({ kind: "failed", reason: "lost", detail });
  };
  watch();
}

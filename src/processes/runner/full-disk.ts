import { FULL_DISK_BYTES, freeDiskBytes } from "../../ground/host/files.ts";
import { hasCode } from "../../ground/protocol/errors.ts";
import { formatSize } from "../../ground/protocol/wording.ts";
import type { Attempt } from "./attempt.ts";
import { waitFor } from "./deadline.ts";

const RETRY_MS = 1000;

/** Repeats an action for as long as it fails for want of disk space: by default, in the daemon's ledger. */
export async function untilRoom<Value>(
  action: () => Promise<Value>,
  lacksRoom = (error: unknown): boolean => hasCode(error, "STORAGE_FULL"),
): Promise<Value> {
  for (;;) {
    try {
      return await action();
    } catch (error) {
      if (!lacksRoom(error)) throw error;
      await waitFor(Bun.sleep(RETRY_MS));
    }
  }
}

export const isShortOfDisk = ({ spec, directory }: Attempt): boolean =>
  freeDiskBytes(directory.root) < Math.max(spec.limits.diskFloor, FULL_DISK_BYTES);

/** Call it when something has failed too, since the disk is then the likely cause, and no fault of the task. */
export function parkIfShortOfDisk(attempt: Attempt): void {
  if (!isShortOfDisk(attempt)) return;
  const detail = `Only ${formatSize(freeDiskBytes(attempt.directory.root))} of disk space was left.`;
  attempt.interrupt({ kind: "parked", reason: "disk", detail });
}

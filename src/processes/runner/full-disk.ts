import { hasCode } from "../../ground/protocol/errors.ts";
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

import { freemem } from "node:os";
import { Alarm } from "../../ground/host/clock.ts";
import { freeDiskBytes } from "../../ground/host/files.ts";
import { formatSize } from "../../ground/protocol/wording.ts";
import type { Why } from "../tasks/states.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** One reading serves a whole dispatch pass or page of tasks. */
const FRESH_MS = 100;
const LOOK_AGAIN_MS = 2000;

function shortage({ config, paths }: Tasks): Why | undefined {
  const { min_free_disk, min_free_memory } = config.current.limits;
  if (freeDiskBytes(paths.state) < min_free_disk) {
    return { reason: "disk", detail: `Less than ${formatSize(min_free_disk)} of disk space is free. See: colibri gc` };
  }
  // Only Linux counts the memory that it could reclaim as free.
  if (process.platform === "linux" && freemem() < min_free_memory) {
    return { reason: "memory", detail: `Less than ${formatSize(min_free_memory)} of memory is available.` };
  }
  return undefined;
}

/** Starts nothing while disk or memory is low. The machine is looked at again only while that keeps a task waiting. */
export function holdWhileShort(tasks: Tasks): { hold(): Why | undefined; alarm: Alarm } {
  const { clock, config, ledger } = tasks;
  const alarm = new Alarm(clock, () => tasks.dispatchSoon());
  let reading: { at: number; why?: Why } = { at: -Infinity };
  config.onChange(() => {
    reading.at = -Infinity;
  });
  const hold = (): Why | undefined => {
    if (clock.awake() - reading.at > FRESH_MS) {
      const why = shortage(tasks);
      if (why && why.reason !== reading.why?.reason) {
        ledger.writeLater("raise an alert", (tx) =>
          tx.emit("alert", { topic: why.reason, text: `No task can start. ${why.detail}` }),
        );
      }
      reading = { at: clock.awake(), why };
    }
    if (reading.why) alarm.ringBy(clock.now() + LOOK_AGAIN_MS);
    return reading.why;
  };
  return { hold, alarm };
}

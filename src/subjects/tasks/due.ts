import { Alarm } from "../../ground/host/clock.ts";
import type { Gatherer, Tx } from "../../ground/ledger/ledger.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { requeue } from "./move.ts";
import type { TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";

/** A smaller gap between wall time and time awake is clock adjustment, not sleep. */
const SLEEP_THRESHOLD_MS = 2000;
const RETRY_MS = 5000;

/** Queues tasks again when their lease runs out or their back-off ends, with one timer for all of them. */
export function followDueTimes(tasks: Tasks): { start(): void; stop(): void } & Pick<Lifecycle, "changed"> {
  const { clock, ledger } = tasks;
  let offset = clock.now() - clock.awake();

  /** A worker cannot renew while this machine sleeps, so leases count only time awake. One given just now stays. */
  const allowForSleep = (tx: Pick<Tx, "run" | "now">): void => {
    const slept = Math.round(clock.now() - clock.awake() - offset);
    offset += slept;
    if (slept > SLEEP_THRESHOLD_MS) {
      tx.run(
        "UPDATE tasks SET due_at = due_at + ? WHERE due_at IS NOT NULL AND lease IS NOT NULL AND updated_at != ?",
        slept,
        tx.now,
      );
    }
  };
  const expire = (tx: Tx): void => {
    allowForSleep(tx);
    for (const task of tx.all<TaskRow>("SELECT * FROM tasks WHERE due_at <= ?", tx.now)) requeue(tasks, tx, task);
  };
  const arm = (): void => {
    const next = ledger.get<{ at: number | null }>("SELECT min(due_at) AS at FROM tasks WHERE due_at IS NOT NULL");
    if (next?.at) alarm.ringBy(next.at);
  };
  const alarm = new Alarm(clock, () => {
    ledger.write(expire).then(arm, () => alarm.ringBy(clock.now() + RETRY_MS));
  });
  const watch: Gatherer<number> = (tx, dueTimes) => {
    allowForSleep(tx);
    for (const at of dueTimes) alarm.ringBy(at);
  };

  return {
    start: arm,
    stop: () => alarm.stop(),
    changed(tx, task) {
      if (task.due_at !== null) tx.gather(watch, task.due_at);
    },
  };
}

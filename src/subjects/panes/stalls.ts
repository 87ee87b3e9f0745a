import { Alarm } from "../../ground/host/clock.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { formatDuration } from "../../ground/protocol/wording.ts";
import type { Lifecycle } from "../tasks/lifecycle.ts";
import { isBeingChecked, isBeingReviewed } from "../tasks/row.ts";
import { park } from "../tasks/steering.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { announcePane } from "./folding.ts";
import { openPanes } from "./lifecycle.ts";

/**
 * Flags a working pane that has been silent for `stall_after`, and parks a silent agent at `limits.silence`.
 * Silence is counted in time awake, from this daemon's start at the earliest. The timer runs only while a pane works.
 */
export function watchForStalls(
  tasks: Tasks,
): { start(): void; stop(): void } & Pick<Lifecycle, "reported" | "changed"> {
  const { clock, config, ledger } = tasks;
  const heardAt = new Map<number, number>();

  const inspect = (tx: Tx): void => {
    const { stall_after, limits } = config.current;
    for (const pane of openPanes(tx)) {
      if (pane.status !== "started" || pane.idle) continue;
      const silence = clock.awake() - heardAt.getOrInsert(pane.no, clock.awake());
      if (silence >= stall_after && !pane.stalled) {
        tx.run("UPDATE panes SET stalled = 1 WHERE task = ?", pane.no);
        announcePane(tx, pane.no);
      }
      // A quiet command, setup or check is bounded by the deadline, and could not be resumed.
      if (
        silence >= limits.silence &&
        pane.live_attempt &&
        pane.phase === "agent" &&
        (pane.harness !== "command" || isBeingReviewed(pane))
      ) {
        const detail = `It was silent for ${formatDuration(silence)}. To go on: colibri retry ${pane.id}`;
        park(tasks, tx, pane, { reason: "stalled", detail });
      }
      for (const limit of [stall_after, limits.silence]) if (limit > silence) alarm.ringBy(tx.now + limit - silence);
    }
  };
  const inspectSoon = (): void => ledger.writeLater("look for stalled panes", inspect);
  const alarm = new Alarm(clock, inspectSoon);
  const heard = (task: number): void => {
    heardAt.set(task, clock.awake());
    alarm.ringBy(clock.now() + Math.min(config.current.stall_after, config.current.limits.silence));
  };

  const reported: Lifecycle["reported"] = (_tx, attempt) => heard(attempt.task);
  const changed: Lifecycle["changed"] = (_tx, task) => {
    if (task.live_attempt === null && !isBeingChecked(task)) heardAt.delete(task.no);
    else heard(task.no);
  };
  config.onChange(inspectSoon);
  return { reported, changed, start: inspectSoon, stop: () => alarm.stop() };
}

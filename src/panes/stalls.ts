import { Alarm } from "../host/clock.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { announcePane } from "./folding.ts";

const WORKING = "FROM panes JOIN tasks ON no = task WHERE closed_at IS NULL AND status = 'started' AND NOT idle";

/** Flags a working pane that has been silent for `stall_after`. The timer runs only while some pane is working. */
export function watchForStalls(tasks: Tasks): { start(): void; stop(): void } {
  const { clock, config, ledger } = tasks;
  const arm = (): void => {
    const oldest = ledger.get<{ at: number | null }>(`SELECT min(last_event_at) AS at ${WORKING} AND NOT stalled`);
    if (oldest?.at) alarm.ringBy(oldest.at + config.current.stall_after);
  };
  const flag = (tx: Tx): void => {
    const silent = `SELECT task ${WORKING} AND NOT stalled AND last_event_at <= ?`;
    for (const { task } of tx.all<{ task: number }>(silent, tx.now - config.current.stall_after)) {
      tx.run("UPDATE panes SET stalled = 1 WHERE task = ?", task);
      announcePane(tx, task);
    }
    tx.afterCommit(arm);
  };
  const alarm = new Alarm(clock, () => ledger.writeLater("flag stalled panes", flag));

  tasks.hooks.reported.push((tx) => alarm.ringBy(tx.now + config.current.stall_after));
  config.onChange(arm);
  return { start: arm, stop: () => alarm.stop() };
}

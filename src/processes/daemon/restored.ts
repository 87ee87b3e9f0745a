import type { Tx } from "../../ground/ledger/ledger.ts";
import { readMark, setMark } from "../../ground/ledger/marks.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { AttemptEvent } from "../../ground/protocol/attempt-event.ts";
import { missTimesUntilNow } from "../../subjects/schedules/row.ts";
import { liveAttempts } from "../../subjects/tasks/attempt-row.ts";
import { commandsInLine } from "../../subjects/tasks/queries.ts";
import { recordEvent } from "../../subjects/tasks/reports.ts";
import { taskByNo } from "../../subjects/tasks/row.ts";
import { park } from "../../subjects/tasks/steering.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";
import { forgetConversation } from "../../subjects/tasks/updates.ts";
import { openLandings, updateLanding } from "../../subjects/work/landing/row.ts";

const LOST: AttemptEvent = {
  type: "ended",
  outcome: { kind: "failed", reason: "lost", detail: "It was running when the restored backup was made." },
  bundled: false,
};

/**
 * Makes a restored ledger true again, before anything runs. Attempts that were live in it are ended, which fences
 * their runners off. Commands that were still to run may have run since, so they wait for the operator,
 * and nothing else that was pending is repeated either.
 */
function takeOverRestored(tasks: Tasks, tx: Tx): void {
  // Conversations are in the tasks' directories, which a backup does not hold.
  forgetConversation(tx);
  for (const { id } of liveAttempts(tx)) recordEvent(tasks, tx, id, LOST, tx.now);
  const detail = "A backup was restored, and this command may have run since it was made.";
  for (const command of commandsInLine(tx)) {
    park(tasks, tx, taskByNo(tx, command.no), { reason: "restored", detail });
  }
  missTimesUntilNow(tx);
  for (const { no } of openLandings(tx)) {
    updateLanding(tx, no, { state: "refused", detail: "A backup was restored while it was being landed." });
  }
  setMark(tx, "restored", undefined);
  tx.emit("alert", { topic: "restore", text: "A backup was restored. See: colibri report" });
}

export function restoreSubject(tasks: Tasks): Subject {
  const { ledger } = tasks;
  return {
    handlers: {},
    async prepare() {
      if (readMark(ledger, "restored") !== undefined) await ledger.write((tx) => takeOverRestored(tasks, tx));
    },
  };
}

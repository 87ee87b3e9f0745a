import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { move, requeue } from "../../tasks/move.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { deliverReply } from "../../tasks/steering.ts";
import type { Tasks } from "../../tasks/tasks.ts";

/** A prompt or a reply that must pass the gate before an agent sees it, or a routine's command before it runs. */
export interface ScreeningRow {
  no: number;
  task: string;
  kind: "prompt" | "reply" | "routine";
  reply: string | null;
  approval: string | null;
}

export type Fate = { to: "pass" } | { to: "refuse"; detail: string } | { to: "wait"; approvalId: string };

export function nextScreening(reader: Reader, taskId: string): ScreeningRow | undefined {
  return reader.get("SELECT * FROM screenings WHERE task = ? ORDER BY no", taskId);
}

export function applyFate(tasks: Tasks, tx: Tx, row: ScreeningRow, task: TaskRow, fate: Fate): void {
  // A refused prompt keeps its row, so that a retry or a reply cannot take it past the gate.
  if (fate.to === "wait" || (fate.to === "refuse" && row.reply === null)) {
    tx.run("UPDATE screenings SET approval = ? WHERE no = ?", fate.to === "wait" ? fate.approvalId : null, row.no);
  } else {
    tx.run("DELETE FROM screenings WHERE no = ?", row.no);
  }
  if (row.reply === null) {
    if (fate.to === "refuse") move(tasks, tx, task, { status: "failed", reason: "blocked", detail: fate.detail });
    else if (task.status === "waiting") requeue(tasks, tx, task);
  } else if (fate.to === "pass") {
    deliverReply(tasks, tx, task, row.reply);
  } else if (fate.to === "refuse") {
    tx.emit("alert", { topic: "reply", text: `A reply to task ${task.id} was not delivered. ${fate.detail}` });
  }
}

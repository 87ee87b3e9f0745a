import type { Tx } from "../../ground/ledger/ledger.ts";
import { type TaskRow, workOf } from "../tasks/row.ts";
import { ownScopeOf, scopesOf } from "./access.ts";
import type { Memory } from "./memory.ts";
import { store } from "./remember.ts";
import { RECORDS, type RecordRow, recordOf } from "./rows.ts";

/** Gives a task's repository the notes that its chosen candidate kept. Doing so again adds nothing. */
export function shareNotes(memory: Memory, tx: Tx, task: TaskRow): void {
  const { choice } = workOf(task);
  if (!choice) return;
  const [scope] = scopesOf(task, task.agent ?? "");
  const notes = tx.all<RecordRow>(`${RECORDS} WHERE scope = ? AND superseded_by IS NULL`, ownScopeOf(choice.candidate));
  for (const note of notes) store(memory, tx, { ...recordOf(note), id: undefined, scope });
}

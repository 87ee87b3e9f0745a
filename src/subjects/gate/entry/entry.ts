import type { Tx } from "../../../ground/ledger/ledger.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import type { Lifecycle } from "../../tasks/lifecycle.ts";
import { findTask, laneOf, promptOf, requestOf, type TaskRow } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import { approvalById } from "../approvals.ts";
import type { Gate, GatePart } from "../gate.ts";
import { whyWaiting } from "../waiting.ts";
import { applyFate, nextScreening, type ScreeningRow } from "./screenings.ts";
import { nextStep, shadow } from "./steps.ts";

/** How many tasks are screened at once, so that a large plan does not run into Jev's rate limit. */
const AT_ONCE = 8;
const RETRY_MS = 5000;
const SCREENING: Why = { reason: "screening", detail: "The gate is screening it." };

/** The gate on the way in. What is still to be screened is in the ledger, so a restart carries on with it. */
export function screenEntries(gate: Gate): GatePart & Pick<Lifecycle, "submitted" | "replied" | "blocks" | "changed"> {
  const { tasks } = gate;
  const { ledger, config } = tasks;
  const stopped = new AbortController();
  const due = new Set<string>();
  const busy = new Set<string>();

  const screenNext = async (taskId: string): Promise<void> => {
    const row = nextScreening(ledger, taskId);
    if (!row) return;
    const isMoot = (task: TaskRow): boolean => row.reply === null && isFinished(task.status);
    const approval = approvalById(ledger, row.approval);
    const task = findTask(ledger, taskId);
    if (approval?.state === "open" || isMoot(task)) return;
    const step = await nextStep(gate, row, task, approval, stopped.signal);
    await ledger.write((tx) => {
      const current = findTask(tx, taskId);
      if (isMoot(current) || nextScreening(tx, taskId)?.no !== row.no) return;
      applyFate(tasks, tx, row, current, step(tx, current));
    });
    due.add(taskId);
  };
  const work = (): void => {
    for (const id of due) {
      if (busy.size >= AT_ONCE || stopped.signal.aborted) return;
      if (busy.has(id)) continue;
      due.delete(id);
      busy.add(id);
      void screenNext(id)
        .catch((error: unknown) => {
          if (stopped.signal.aborted) return;
          tasks.log.error("Could not screen a task", error, { task: id });
          tasks.clock.after(RETRY_MS, () => wake(id));
        })
        .then(() => busy.delete(id) && work());
    }
  };
  const wake = (taskId: string): void => {
    due.add(taskId);
    work();
  };
  const add = (tx: Tx, task: TaskRow, kind: ScreeningRow["kind"], reply: string | null = null): void => {
    tx.run("INSERT INTO screenings (task, kind, reply) VALUES (?, ?, ?)", task.id, kind, reply);
    tx.afterCommit(() => wake(task.id));
  };

  /** Gives whether the text is now held. */
  const admit = (tx: Tx, task: TaskRow, reply?: string): boolean => {
    const mode = config.current.jev?.mode;
    if (mode === undefined || laneOf(task).by !== "agent") return false;
    const kind = reply === undefined ? "prompt" : "reply";
    const text = reply ?? promptOf(tx, task);
    if (text === "") return false;
    if (mode === "shadow") tx.afterCommit(() => void shadow(gate, task, kind, text));
    else add(tx, task, kind, reply);
    return mode === "enforce";
  };

  const blocks: Lifecycle["blocks"] = (tx, task) => {
    const row = nextScreening(tx, task.id);
    const { routine } = requestOf(task);
    if (!row && routine && routine.passedFor !== task.attempts + 1) add(tx, task, "routine");
    else if (!row || row.reply !== null) return undefined;
    else tx.afterCommit(() => wake(task.id));
    const approval = row && approvalById(tx, row.approval);
    return approval?.state === "open" ? whyWaiting(approval) : SCREENING;
  };
  const changed: Lifecycle["changed"] = (tx, task, previous) => {
    if (task.status !== "cancelled" || previous === "cancelled") return;
    // A reply that passed later would set the task going again. The prompt's approval is over, so a retry asks anew.
    tx.run("DELETE FROM screenings WHERE task = ? AND reply IS NOT NULL", task.id);
    tx.run("UPDATE screenings SET approval = NULL WHERE task = ?", task.id);
  };

  return {
    submitted: (tx, task) => void admit(tx, task),
    replied: admit,
    blocks,
    changed,
    approvalChanged(tx, { task, state }) {
      if (task !== null && state !== "open") tx.afterCommit(() => wake(task));
    },
    start() {
      for (const { task } of ledger.all<ScreeningRow>("SELECT task FROM screenings ORDER BY no")) wake(task);
    },
    stop: () => stopped.abort(),
  };
}

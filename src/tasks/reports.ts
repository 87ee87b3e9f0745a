import { rmSync } from "node:fs";
import { attemptDirectory } from "../host/task-directory.ts";
import type { Change, Tx } from "../ledger/ledger.ts";
import type { AttemptEvent, NumberedEvent } from "../protocol/attempt-event.ts";
import { messageOf } from "../protocol/errors.ts";
import { type AttemptRow, attemptById } from "./attempt-row.ts";
import { trackDelivery } from "./messages.ts";
import { move, updateWork } from "./move.ts";
import { importWork } from "./repos/import.ts";
import { type TaskRow, taskByNo, type Work } from "./row.ts";
import { settle } from "./settling.ts";
import type { Tasks } from "./tasks.ts";
import { appendTranscript } from "./transcript.ts";

/**
 * Takes in a runner's events. Work that comes with `ended` reaches its branch first, which is safe to repeat, so
 * that a task never shows as finished before its branch exists.
 */
export async function prepareReport(
  tasks: Tasks,
  attemptId: string | undefined,
  events: NumberedEvent[],
): Promise<Change<{ acked: number }>> {
  const attempt = attemptById(tasks.ledger, attemptId);
  const ending = events.map(({ event }) => event).find((event) => event.type === "ended");
  const { bundle } = attemptDirectory(tasks.paths.state, attempt.id);
  let saved: Work | undefined;
  if (ending?.bundled && attempt.ended_at === null) {
    const based = events.map(({ event }) => event).find((event) => event.type === "based");
    try {
      saved = await importWork(tasks, taskByNo(tasks.ledger, attempt.task), bundle, based?.commit);
    } catch (error) {
      const detail = `The work could not be put on its branch, and is still in its workspace: ${messageOf(error)}`;
      ending.outcome = { kind: "failed", reason: "save_failed", detail };
    }
  }
  return (tx) => {
    if (saved) tx.afterCommit(() => rmSync(bundle, { force: true }));
    return { acked: recordEvents(tasks, tx, attempt.id, events, saved) };
  };
}

function recordEvents(tasks: Tasks, tx: Tx, attemptId: string, events: NumberedEvent[], saved?: Work): number {
  let { acked } = attemptById(tx, attemptId);
  for (const { seq, at, event } of events) {
    if (seq <= acked) continue;
    acked = seq;
    recordEvent(tasks, tx, attemptId, event, at, event.type === "ended" ? saved : undefined);
  }
  tx.run("UPDATE attempts SET acked = ? WHERE id = ?", acked, attemptId);
  return acked;
}

/** An attempt that has ended is fenced off: its late events change nothing, except that its spend is booked. */
export function recordEvent(
  tasks: Tasks,
  tx: Tx,
  attemptId: string,
  event: AttemptEvent,
  at: number,
  saved?: Work,
): void {
  const attempt = attemptById(tx, attemptId);
  if (attempt.ended_at !== null && event.type !== "usage") return;
  appendTranscript(tasks, tx, attempt, event, at);
  trackDelivery(tx, attempt, event);
  for (const hook of tasks.hooks.reported) hook(tx, attempt, event);
  const task = taskByNo(tx, attempt.task);
  if (saved) updateWork(tx, task, saved);
  apply(tasks, tx, task, attemptById(tx, attemptId), event);
}

function apply(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, event: AttemptEvent): void {
  switch (event.type) {
    case "started":
      tx.run("UPDATE attempts SET confinement = ? WHERE id = ?", event.confinement, attempt.id);
      if (task.status === "claimed") move(tasks, tx, task, { status: "started" });
      break;
    case "based":
      updateWork(tx, task, { base: event.commit });
      break;
    case "conversation":
      tx.run("UPDATE tasks SET conversation = ? WHERE no = ?", event.id, task.no);
      break;
    case "checked": {
      const { type: _, ...check } = event;
      updateWork(tx, task, { check });
      break;
    }
    case "ended":
      updateWork(tx, task, { exitCode: event.exitCode });
      settle(tasks, tx, task, attempt, event.outcome);
      break;
  }
}

import { rmSync } from "node:fs";
import { attemptDirectory } from "../../ground/host/task-directory.ts";
import type { Change, Tx } from "../../ground/ledger/ledger.ts";
import type { AttemptEvent, NumberedEvent, Outcome } from "../../ground/protocol/attempt-event.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import { importWork } from "../work/mirror/import.ts";
import { type AttemptRow, attemptById } from "./attempt-row.ts";
import { isAway, takeBackFiles, trackAway } from "./away.ts";
import { trackDelivery } from "./messages.ts";
import { move } from "./move.ts";
import { type TaskRow, taskByNo, type Work } from "./row.ts";
import { settle } from "./settling.ts";
import type { Tasks } from "./tasks.ts";
import { appendTranscript } from "./transcript.ts";
import { updateWork } from "./updates.ts";

/** What an attempt left: commits on its branch, and from another machine, files in its task's directory. */
interface Handed {
  work?: Work;
  files?: boolean;
  failure?: string;
}

/** Attempts whose work is on its way to their branch. A report that is sent again meanwhile joins the first. */
const concluding = new Map<string, Promise<Handed>>();

/**
 * Takes in a runner's events. Work that comes with `ended` reaches its branch first, which is safe to repeat, so
 * that a task never shows as finished before its branch exists.
 */
export async function prepareReport(
  tasks: Tasks,
  attemptId: string | undefined,
  events: NumberedEvent[],
): Promise<Change<Result<"attempt.report">>> {
  const attempt = attemptById(tasks.ledger, attemptId);
  const ending = events.map(({ event }) => event).find((event) => event.type === "ended");
  if (!ending || attempt.ended_at !== null) return (tx) => ({ acked: recordEvents(tasks, tx, attempt.id, events, {}) });

  const { bundle } = attemptDirectory(tasks.paths.state, attempt.id);
  const based = events.map(({ event }) => event).find((event) => event.type === "based");
  const takeIn = async (): Promise<Handed> => {
    const handed: Handed = {};
    try {
      if (ending.bundled)
        handed.work = await importWork(tasks, taskByNo(tasks.ledger, attempt.task), bundle, based?.commit);
      if (isAway(attempt)) handed.files = await takeBackFiles(tasks, attempt);
    } catch (error) {
      handed.failure = `The work could not be taken in, and is still in its workspace: ${messageOf(error)}`;
    }
    return handed;
  };
  const taking = concluding.get(attempt.id) ?? takeIn();
  concluding.set(attempt.id, taking);
  const handed = await taking;
  if (handed.failure) ending.outcome = { kind: "failed", reason: "save_failed", detail: handed.failure };
  return (tx) => {
    concluding.delete(attempt.id);
    if (handed.work) tx.afterCommit(() => rmSync(bundle, { force: true }));
    const taken = ending.outcome.kind !== "failed" || ending.outcome.reason !== "save_failed";
    return { acked: recordEvents(tasks, tx, attempt.id, events, handed), taken };
  };
}

function recordEvents(tasks: Tasks, tx: Tx, attemptId: string, events: NumberedEvent[], handed: Handed): number {
  let { acked } = attemptById(tx, attemptId);
  for (const { seq, at, event } of events) {
    if (seq <= acked) continue;
    acked = seq;
    recordEvent(tasks, tx, attemptId, event, at, event.type === "ended" ? handed : {});
  }
  tx.run("UPDATE attempts SET acked = ? WHERE id = ?", acked, attemptId);
  return acked;
}

/** Ends an attempt whose runner never will. It does nothing while that runner's last report is being taken in. */
export function endAttempt(tasks: Tasks, tx: Tx, attemptId: string, outcome: Outcome): void {
  if (!concluding.has(attemptId)) recordEvent(tasks, tx, attemptId, { type: "ended", outcome, bundled: false }, tx.now);
}

/** An attempt that has ended is fenced off: its late events change nothing, except that its spend is booked. */
export function recordEvent(
  tasks: Tasks,
  tx: Tx,
  attemptId: string,
  event: AttemptEvent,
  at: number,
  handed: Handed = {},
): void {
  const attempt = attemptById(tx, attemptId);
  if (attempt.ended_at !== null && event.type !== "usage") return;
  appendTranscript(tasks, tx, attempt, event, at);
  trackDelivery(tx, attempt, event);
  if (isAway(attempt)) trackAway(tx, attempt, event, handed.files);
  tasks.lifecycle.reported(tx, attempt, event);
  const task = taskByNo(tx, attempt.task);
  if (handed.work) updateWork(tx, task, handed.work);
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

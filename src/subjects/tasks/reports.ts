import { rmSync } from "node:fs";
import { join } from "node:path";
import { isDiskFull } from "../../ground/host/files.ts";
import { seal } from "../../ground/host/sealing.ts";
import { attemptDirectory, taskDirectory } from "../../ground/host/task-directory.ts";
import type { Change, Tx } from "../../ground/ledger/ledger.ts";
import type { AttemptEvent, NumberedEvent, Outcome } from "../../ground/protocol/attempt-event.ts";
import { hasOwnFiles } from "../../ground/protocol/attempt-spec.ts";
import { ColibriError, hasCode, messageOf } from "../../ground/protocol/errors.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import { type AttemptRow, attemptById, isOwnCheck, specOf } from "./attempt-row.ts";
import { isAway, takeBackFiles, trackAway } from "./away.ts";
import { trackDelivery } from "./messages.ts";
import { move } from "./move.ts";
import { type TaskRow, taskByNo, workOf } from "./row.ts";
import { closeAttempt, settle } from "./settling.ts";
import type { Tasks } from "./tasks.ts";
import { appendTranscript } from "./transcript.ts";
import { updateWork } from "./updates.ts";

/** What became of the work and the files that an attempt left. */
interface Handed {
  files?: boolean;
  failure?: string;
  /** The failure is that a disk is full: the state's, or the repository's. */
  lackedRoom?: boolean;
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
  const takeIn = async (): Promise<Handed> => {
    const handed: Handed = {};
    try {
      if (ending.bundled) await tasks.lifecycle.saved(attempt, bundle, ending.checkpoint);
      if (isAway(attempt) && isAuthors(attempt)) handed.files = await takeBackFiles(tasks, attempt);
    } catch (error) {
      handed.failure = `The work could not be taken in, and is still in its workspace: ${messageOf(error)}`;
      handed.lackedRoom =
        hasCode(error, "STORAGE_FULL") ||
        /no space left on device/i.test(messageOf(error)) ||
        isDiskFull(tasks.paths.state);
    }
    const spec = specOf(attempt);
    const { repo, taskId } = spec;
    if (hasOwnFiles(spec)) return handed;
    await seal(taskDirectory(tasks.paths.state, taskId), repo && join(repo.mirror, "objects")).catch((error: unknown) =>
      tasks.log.error("Could not seal a workspace", error, { task: taskId }),
    );
    return handed;
  };
  const taking = concluding.get(attempt.id) ?? takeIn();
  concluding.set(attempt.id, taking);
  const handed = await taking;
  if (handed.lackedRoom) {
    // The runner sends its report again.
    concluding.delete(attempt.id);
    throw new ColibriError("STORAGE_FULL", handed.failure ?? "");
  }
  if (handed.failure) ending.outcome = { kind: "failed", reason: "save_failed", detail: handed.failure };
  return (tx) => {
    concluding.delete(attempt.id);
    if (!handed.failure) tx.afterCommit(() => rmSync(bundle, { force: true }));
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
  const logged = attempt.role === "review" && event.type === "message" ? { ...event, reviewer: attempt.agent } : event;
  if (isLogged(attempt, event)) appendTranscript(tasks, tx, attempt, logged, at);
  if (event.type === "started")
    tx.run("UPDATE attempts SET confinement = ? WHERE id = ?", event.confinement, attempt.id);
  if (event.type === "ended" && attempt.role === "check")
    closeAttempt(tasks, tx, taskByNo(tx, attempt.task), attempt, event.outcome);
  if (isAuthors(attempt)) {
    trackDelivery(tx, attempt, event);
    if (isAway(attempt)) trackAway(tx, attempt, event, handed.files);
  }
  tasks.lifecycle.reported(tx, attempt, event);
  if (attempt.role === "check") return;
  (isAuthors(attempt) ? apply : applyToReview)(
    tasks,
    tx,
    taskByNo(tx, attempt.task),
    attemptById(tx, attemptId),
    event,
  );
}

/** Whether an attempt has the task's own workspace and conversation. */
const isAuthors = ({ role }: AttemptRow): boolean => role === "work" || role === "visit";

function applyToReview(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, event: AttemptEvent): void {
  const { reviewing } = workOf(task);
  // A conversation on another machine ends with its attempt.
  if (event.type === "conversation" && reviewing && reviewing.site === specOf(attempt).review?.site && !isAway(attempt))
    updateWork(tx, task, { reviewing: { ...reviewing, conversation: { agent: attempt.agent, id: event.id } } });
  if (event.type !== "ended") return;
  closeAttempt(tasks, tx, task, attempt, event.outcome);
  settle(tasks, tx, task, attempt, event);
}

/** A transcript tells of the task's own work, check and review, and not of checks that it shares with others. */
function isLogged(attempt: AttemptRow, { type }: AttemptEvent): boolean {
  if (attempt.role === "work") return true;
  return type !== "started" && type !== "ended" && type !== "idle" && (attempt.role !== "check" || isOwnCheck(attempt));
}

function apply(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, event: AttemptEvent): void {
  switch (event.type) {
    case "started":
      if (task.status === "claimed") move(tasks, tx, task, { status: "started" });
      break;
    case "based":
      updateWork(tx, task, { base: event.commit });
      break;
    case "tool_start":
    case "message":
      if (workOf(task).news) updateWork(tx, task, { news: undefined });
      break;
    case "conversation":
      tx.run("UPDATE tasks SET conversation = ? WHERE no = ?", event.id, task.no);
      break;
    case "ended": {
      const { outcome, exitCode, bundled } = event;
      const failedToSave = outcome.kind === "failed" && outcome.reason === "save_failed";
      const unsaved = failedToSave || (!bundled && outcome.kind !== "done" && workOf(task).unsaved) || undefined;
      updateWork(tx, task, { unsaved, ...(attempt.role === "work" && { exitCode, leftOut: event.unsaved }) });
      if (event.plan) updateWork(tx, task, { plan: event.plan });
      closeAttempt(tasks, tx, task, attempt, outcome);
      settle(tasks, tx, task, attempt, event);
      break;
    }
  }
}

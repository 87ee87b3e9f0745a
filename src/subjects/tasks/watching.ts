import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Orders } from "../../ground/protocol/methods/attempts.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { type AttemptRow, attemptById } from "./attempt-row.ts";
import { pendingMessages } from "./messages.ts";
import type { TaskRow } from "./row.ts";
import { findTask, taskByNo } from "./row.ts";
import type { Tasks } from "./tasks.ts";
import { readTranscript, startOfLast } from "./transcript.ts";
import { viewOf } from "./view.ts";

/** Finds a task as it stands once the user's changes to its branch have been taken in. */
export async function findCurrent(tasks: Tasks, id: string): Promise<TaskRow> {
  const task = findTask(tasks.ledger, id);
  await tasks.lifecycle.catchUp([task]);
  return taskByNo(tasks.ledger, task.no);
}

export async function waitForTask(
  tasks: Tasks,
  { id, timeoutMs }: ParsedParams<"task.wait">,
  closed: AbortSignal,
): Promise<Result<"task.wait">> {
  const signal = timeoutMs === undefined ? closed : AbortSignal.any([closed, AbortSignal.timeout(timeoutMs)]);
  const { no } = await findCurrent(tasks, id);
  let task = taskByNo(tasks.ledger, no);
  while (!isFinished(task.status)) {
    await tasks.activity.next(task.no, signal).catch(() => {
      throw new ColibriError("TIMEOUT", `Task ${task.id} is still ${task.status}.`);
    });
    task = taskByNo(tasks.ledger, task.no);
  }
  return { task: viewOf(tasks, task) };
}

export async function readLog(
  tasks: Tasks,
  params: ParsedParams<"task.log">,
  closed: AbortSignal,
): Promise<Result<"task.log">> {
  const { ledger } = tasks;
  const { no, status } = findTask(ledger, params.id);
  const after = params.after ?? (params.last === undefined ? 0 : startOfLast(ledger, no, params.last));
  let page = readTranscript(ledger, no, after);
  if (params.wait && page.entries.length === 0 && !isFinished(status)) {
    await tasks.activity.next(no, closed);
    page = readTranscript(ledger, no, after);
  }
  return { task: viewOf(tasks, taskByNo(ledger, no)), ...page };
}

export function ordersFor(tasks: Tasks, attempt: AttemptRow, after: number): Orders {
  const stop = attempt.stop !== null || attempt.ended_at !== null;
  return { stop, messages: stop || attempt.role !== "work" ? [] : pendingMessages(tasks.ledger, attempt.task, after) };
}

export async function waitForOrders(
  tasks: Tasks,
  attemptId: string | undefined,
  after: number,
  closed: AbortSignal,
): Promise<Orders> {
  for (;;) {
    const attempt = attemptById(tasks.ledger, attemptId);
    const orders = ordersFor(tasks, attempt, after);
    if (orders.stop || orders.messages.length > 0) return orders;
    await tasks.activity.next(attempt.task, closed);
  }
}

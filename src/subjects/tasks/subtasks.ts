import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams } from "../../ground/protocol/methods.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { closingOf, formatStatus } from "../../ground/protocol/wording.ts";
import { taskOfAuthor } from "./attempt-row.ts";
import { isApart, isCandidate } from "./candidates.ts";
import { leaveMessage } from "./messages.ts";
import { requeue } from "./move.ts";
import { findTask, laneOf, requestOf, rootOf, type TaskRow, workOf } from "./row.ts";
import type { State } from "./states.ts";
import { submit } from "./submit.ts";
import type { Tasks } from "./tasks.ts";
import { lastWords } from "./transcript.ts";
import { updateWork } from "./updates.ts";
import { viewOf } from "./view.ts";

export const AWAITING_SUBTASKS: State = { status: "waiting", reason: "subtasks", detail: "Waits for its subtasks." };

export function childrenOf(reader: Reader, task: TaskRow): TaskRow[] {
  return reader.all("SELECT * FROM tasks WHERE parent = ? ORDER BY no", task.id);
}

/** Its children apart from its candidates. */
export const subtasksOf = (reader: Reader, task: TaskRow): TaskRow[] =>
  childrenOf(reader, task).filter((child) => !isCandidate(child));

/** The subtasks whose results the task has not been given yet. */
export function uncollected(reader: Reader, task: TaskRow): TaskRow[] {
  const { collected = 0 } = workOf(task);
  return subtasksOf(reader, task).filter(({ no }) => no > collected);
}

function checkCaps(tasks: Tasks, tx: Tx, parent: TaskRow): void {
  const { subtask_depth, subtasks } = tasks.config.current.limits;
  let root = parent;
  let depth = 1;
  for (; root.parent !== null && !isCandidate(root); depth++) root = findTask(tx, root.parent);
  const size = (task: TaskRow): number => subtasksOf(tx, task).reduce((sum, child) => sum + 1 + size(child), 0);
  const cap =
    depth > subtask_depth
      ? `${subtask_depth} levels of subtasks`
      : size(root) >= subtasks && `${subtasks} subtasks in all`;
  if (cap) throw new ColibriError("LIMIT_EXCEEDED", `A task may have at most ${cap}. Do this part yourself.`);
}

/** A subtask has its parent's repository and base, and spends from its parent's budget. */
export function createSubtask(tasks: Tasks, tx: Tx, params: ParsedParams<"subtask.create">, caller: Caller): Task {
  const parent = taskOfAuthor(tx, caller);
  const { by, repo, agent, capabilities } = laneOf(parent);
  if (by !== "agent") throw new ColibriError("FORBIDDEN", "Only an agent can add subtasks.");
  if (requestOf(parent).plans) throw new ColibriError("FORBIDDEN", "Nothing may run yet. Put the task in your plan.");
  const { title, description, budgetUsd } = params;
  // The same request again, as after a restart of the daemon, gives the same subtask.
  const key = `subtask:${parent.id}:${Bun.SHA256.hash(JSON.stringify(params), "hex")}`;
  if (!childrenOf(tx, parent).some((child) => child.key === key)) checkCaps(tasks, tx, parent);
  const { author, target, directory } = requestOf(parent);
  const lane = { by, repo, ...(params.capabilities ? { capabilities: params.capabilities } : { agent, capabilities }) };
  const apart = isApart(parent) ? ("subtask" as const) : undefined;
  const request = { base: rootOf(parent) || undefined, target, directory, author, budgetUsd, apart };
  return submit(tasks, tx, {
    kind: "run",
    title,
    description,
    key,
    priority: parent.priority,
    parent: parent.id,
    lane,
    request,
  }).task;
}

/** Wakes a task whose subtasks have all finished, with their results in a message and their work to merge. */
function collect(tasks: Tasks, tx: Tx, parent: TaskRow): void {
  if (parent.status !== "waiting" || parent.reason !== "subtasks") return;
  const children = uncollected(tx, parent);
  if (!children.every(({ status }) => isFinished(status))) return;
  const views = children.map((child) => viewOf(tasks, child));
  const lines = views.map(
    (view) =>
      `- ${view.id} ${JSON.stringify(view.title)}: ${formatStatus(view)} ${JSON.stringify(view.detail ?? (closingOf(view)?.summary || lastWords(tx, view.id)))}`,
  );
  const done = children.filter((child) => child.status === "done" && workOf(child).head && !workOf(child).rejected);
  const merged = done.length > 0 ? "The work of those that are done has been merged into your branch. " : "";
  leaveMessage(
    tasks,
    tx,
    parent,
    `Your subtasks have finished:\n${lines.join("\n")}\n${merged}Carry on with your task.`,
  );
  const { incoming = [], collected } = workOf(parent);
  updateWork(tx, parent, {
    incoming: [...incoming, ...done.map(({ no }) => ({ subtask: no }))],
    collected: children.at(-1)?.no ?? collected,
  });
  requeue(tasks, tx, parent);
}

export function collectSoon(tasks: Tasks, tx: Tx, task: TaskRow): void {
  const waiting = task.reason === "subtasks" ? task.id : isFinished(task.status) && task.parent;
  if (!waiting) return;
  // In a change of its own, so that every subject has seen this one first.
  tx.afterCommit(() =>
    tasks.ledger.writeLater("collect subtasks", (next) => collect(tasks, next, findTask(next, waiting))),
  );
}

/** Makes up for a collection that a crash came before. */
export function collectAll(tasks: Tasks, tx: Tx): void {
  for (const task of tx.all<TaskRow>("SELECT * FROM tasks WHERE status = 'waiting' AND reason = 'subtasks'"))
    collect(tasks, tx, task);
}

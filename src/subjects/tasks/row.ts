import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Opening } from "../../ground/protocol/methods/gate.ts";
import type { Reason } from "../../ground/protocol/reasons.ts";
import type { Changes, Check, TaskKind, TaskStatus } from "../../ground/protocol/task.ts";

export const ID_LENGTH = 8;

export interface TaskRow {
  no: number;
  id: string;
  kind: TaskKind;
  status: TaskStatus;
  reason: Reason | null;
  detail: string | null;
  title: string;
  key: string | null;
  priority: number;
  lane: string;
  request: string;
  parent: string | null;
  agent: string | null;
  attempts: number;
  failures: number;
  live_attempt: string | null;
  conversation: string | null;
  work: string | null;
  cost_nanos: number;
  unpriced: number;
  worker: string | null;
  lease: string | null;
  due_at: number | null;
  created_at: number;
  updated_at: number;
}

/** What decides where a task can run. Tasks with equal lanes differ only in their place in line. */
export interface Lane {
  /** Who takes it: an outside worker, an agent, or no one but a sandbox. */
  by: "worker" | "agent" | "command";
  capabilities: string[];
  agent?: string;
  /** The top of the user's checkout. */
  repo?: string;
}

/** The rest of what was asked for. What is absent falls back to the config in force when an attempt starts. */
export interface TaskRequest {
  base?: string;
  author?: { name: string; email: string };
  command?: string[];
  verify?: string;
  budgetUsd?: number;
  budgetTokens?: number;
  maxAttempts?: number;
  timeoutSeconds?: number;
  provider?: string;
  model?: string;
  /** Its command is a routine's, which must pass the gate before each attempt. `passedFor` is that attempt. */
  routine?: { name: string; passedFor?: number; opening?: Opening };
}

/** What the task has come to so far. */
export interface Work {
  branch?: string;
  head?: string;
  /** What changes are measured against, once that is no longer the base that was asked for. */
  base?: string;
  /** Commits that the next attempt must merge in first. */
  merge?: string[];
  /** The number of the last subtask whose result the agent has been given. */
  collected?: number;
  changes?: Changes;
  check?: Check;
  exitCode?: number;
}

let lastLane: { text: string; lane: Lane } | undefined;

/** Neighbours mostly share their lane, so the last one is kept. */
export function laneOf({ lane: text }: Pick<TaskRow, "lane">): Readonly<Lane> {
  if (lastLane?.text !== text) lastLane = { text, lane: JSON.parse(text) };
  return lastLane.lane;
}

export const requestOf = (task: TaskRow): TaskRequest => JSON.parse(task.request);
export const workOf = (task: TaskRow): Work => (task.work === null ? {} : JSON.parse(task.work));

/** Equal lanes must give equal text, and `by` comes first so that the index groups by it. */
export function encodeLane({ by, capabilities, agent, repo }: Lane): string {
  return JSON.stringify({ by, capabilities: [...new Set(capabilities)].sort(), agent, repo });
}

export function taskByNo(reader: Reader, no: number): TaskRow {
  const task = reader.get<TaskRow>("SELECT * FROM tasks WHERE no = ?", no);
  if (!task) throw new ColibriError("INTERNAL", `Task number ${no} is missing from the ledger.`);
  return task;
}

export const taskWithId = (reader: Reader, id: string): TaskRow | undefined =>
  reader.get("SELECT * FROM tasks WHERE id = ?", id);

/** Finds a task by its id or a unique prefix of it. */
export function findTask(reader: Reader, idOrPrefix: string): TaskRow {
  const prefix = idOrPrefix.trim().toLowerCase();
  const [task, other] =
    prefix.length === ID_LENGTH
      ? [taskWithId(reader, prefix)]
      : reader.all<TaskRow>("SELECT * FROM tasks WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", prefix);
  if (!task) throw new ColibriError("NOT_FOUND", `No task has the id ${idOrPrefix}. See: colibri list-tasks`);
  if (other) {
    throw new ColibriError("AMBIGUOUS_ID", `${idOrPrefix} fits both ${task.id} and ${other.id}. Give more of the id.`);
  }
  return task;
}

export function descriptionOf(reader: Reader, task: TaskRow): string {
  return reader.get<{ text: string }>("SELECT text FROM task_descriptions WHERE task = ?", task.no)?.text ?? "";
}

/** The task in words, as its agent is given it. */
export function promptOf(reader: Reader, task: TaskRow): string {
  const description = descriptionOf(reader, task);
  return task.kind === "session" ? description : `${task.title}\n\n${description}`.trim();
}

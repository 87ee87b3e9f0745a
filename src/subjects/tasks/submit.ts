import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { NewTask, Task, TaskKind } from "../../ground/protocol/task.ts";
import { isCandidate } from "./candidates.ts";
import { addDependencies } from "./dependencies.ts";
import { announce, readyState } from "./move.ts";
import { encodeLane, ID_LENGTH, type Lane, type TaskRequest, type TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";
import { viewOf } from "./view.ts";

/** A task that is ready to be stored: all the slow work on it has been done. */
export interface Draft extends Omit<NewTask, "capabilities"> {
  kind: TaskKind;
  lane: Lane;
  request: TaskRequest;
  parent?: string;
  /** What its id is to start with. */
  idStart?: string;
  warnings?: string[];
}

export function taskWithKey(reader: Reader, key: string | undefined): TaskRow | undefined {
  return key === undefined ? undefined : reader.get("SELECT * FROM tasks WHERE key = ?", key);
}

/** Stores a draft, or gives the task that already has its key. */
export function submit(tasks: Tasks, tx: Tx, draft: Draft): { task: Task; warnings?: string[] } {
  const existing = taskWithKey(tx, draft.key);
  if (existing) return { task: viewOf(tasks, existing) };

  const task = insert(tx, draft);
  if (draft.description) tx.run("INSERT INTO task_descriptions (task, text) VALUES (?, ?)", task.no, draft.description);
  if (draft.dependsOn) addDependencies(tx, task, draft.dependsOn);
  // A candidate has the words of its task, which were screened.
  if (draft.kind !== "board" && !isCandidate(task)) tasks.lifecycle.submitted(tx, task);
  const state = readyState(tasks, tx, task);
  if (state.status === "waiting") {
    Object.assign(task, state);
    tx.run(
      "UPDATE tasks SET status = 'waiting', reason = ?, detail = ? WHERE no = ?",
      task.reason,
      task.detail,
      task.no,
    );
  }
  const problem = draft.kind !== "board" && tasks.config.problem;
  const warnings = problem
    ? [`The config as last saved is not in force: ${problem}`, ...(draft.warnings ?? [])]
    : draft.warnings;
  return { task: announce(tasks, tx, task, undefined), warnings };
}

function insert(tx: Tx, draft: Draft): TaskRow {
  const { idStart: start = "" } = draft;
  const task: TaskRow = {
    no: 0,
    id: start + randomId(ID_LENGTH - start.length),
    kind: draft.kind,
    status: "queued",
    reason: null,
    detail: null,
    title: draft.title,
    key: draft.key ?? null,
    priority: draft.priority ?? 0,
    lane: encodeLane(draft.lane),
    request: JSON.stringify(draft.request),
    parent: draft.parent ?? null,
    agent: null,
    attempts: 0,
    failures: 0,
    live_attempt: null,
    conversation: null,
    work: null,
    cost_nanos: 0,
    unpriced: 0,
    worker: null,
    lease: null,
    due_at: null,
    created_at: tx.now,
    updated_at: tx.now,
  };
  const { changes, lastInsertRowid } = tx.run(
    `INSERT INTO tasks (id, kind, status, title, key, priority, lane, request, parent, created_at, updated_at)
     VALUES (?1, ?2, 'queued', ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9) ON CONFLICT (id) DO NOTHING`,
    task.id,
    task.kind,
    task.title,
    task.key,
    task.priority,
    task.lane,
    task.request,
    task.parent,
    tx.now,
  );
  if (changes === 0) return insert(tx, draft);
  task.no = lastInsertRowid;
  return task;
}

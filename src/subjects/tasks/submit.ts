import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { type Caller, requireScope } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Intake, NewTask, Task, TaskKind } from "../../ground/protocol/task.ts";
import { agentNamed } from "../dispatch/routing.ts";
import { pinBase } from "../work/mirror/pin.ts";
import { addDependencies } from "./dependencies.ts";
import { announce, readyState } from "./move.ts";
import { encodeLane, ID_LENGTH, type Lane, type TaskRequest, type TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";
import { viewOf } from "./view.ts";

const SHARED_LENGTH = 3;

const sharedStarts = new WeakMap<Tx, string>();

/** A task that is ready to be stored: all the slow work on it has been done. */
export interface Draft extends Omit<NewTask, "capabilities"> {
  kind: TaskKind;
  lane: Lane;
  request: TaskRequest;
  parent?: string;
  warnings?: string[];
}

type Submitter = Pick<Caller, "name" | "attempt">;

export function boardDraft({ title, description, key, priority, dependsOn, capabilities = [] }: NewTask): Draft {
  return {
    title,
    description,
    key,
    priority,
    dependsOn,
    kind: "board",
    lane: { by: "worker", capabilities },
    request: {},
  };
}

export function requireScopeFor(intake: Partial<Intake>, caller: Caller): void {
  // The built-in test agent runs its prompt as shell steps.
  if (intake.command || intake.verify || intake.agent === "test")
    requireScope(caller, "admin", "Naming a command, a check or the test agent");
  // A task's own budget replaces the default one, so naming it can raise a cap.
  if (intake.budgetUsd || intake.budgetTokens) requireScope(caller, "admin", "Naming a budget");
}

/** Checks an intake and pins its base. */
export async function intakeDraft(tasks: Tasks, intake: Intake, pin = pinBase): Promise<Draft> {
  const { title, description, key, priority, dependsOn, capabilities = [], agent, repo, base, ...request } = intake;
  const draft: Draft = {
    title,
    description,
    key,
    priority,
    dependsOn,
    kind: "run",
    lane: { by: request.command ? "command" : "agent", capabilities, agent },
    request,
  };
  if (taskWithKey(tasks.ledger, key)) return draft;
  const config = tasks.config.current;
  if (agent !== undefined && !agentNamed(config, agent)) {
    const known = Object.keys(config.agents).join(", ") || "none; run `colibri init`";
    throw new ColibriError("NOT_FOUND", `There is no agent named ${agent}. Configured agents: ${known}.`);
  }
  if (repo === undefined) {
    if (base !== undefined) throw new ColibriError("INVALID_PARAMS", "base: needs a repo.");
    return draft;
  }
  const pinned = await pin(tasks, repo, base);
  draft.lane.repo = pinned.path;
  return { ...draft, request: { ...request, base: pinned.base, author: pinned.author }, warnings: pinned.warnings };
}

function taskWithKey(reader: Reader, key: string | undefined): TaskRow | undefined {
  return key === undefined ? undefined : reader.get("SELECT * FROM tasks WHERE key = ?", key);
}

/** Stores a draft, or gives the task that already has its key. */
export function submit(tasks: Tasks, tx: Tx, draft: Draft, by: Submitter): { task: Task; warnings?: string[] } {
  const existing = taskWithKey(tx, draft.key);
  if (existing) return { task: viewOf(tasks, existing) };

  const task = insert(tx, draft);
  if (draft.description) tx.run("INSERT INTO task_descriptions (task, text) VALUES (?, ?)", task.no, draft.description);
  if (draft.dependsOn) addDependencies(tx, task, draft.dependsOn);
  if (draft.kind !== "board") for (const hook of tasks.hooks.submitted) hook(tx, task, by);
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

/**
 * Board tasks that arrive in one commit share the start of their ids, so that they fall on one page of the index and
 * not one each. Tasks that people submit differ from the first letter.
 */
function newId(tx: Tx, kind: TaskKind): string {
  if (kind !== "board") return randomId(ID_LENGTH);
  const shared = sharedStarts.getOrInsertComputed(tx, () => randomId(SHARED_LENGTH));
  return shared + randomId(ID_LENGTH - SHARED_LENGTH);
}

function insert(tx: Tx, draft: Draft): TaskRow {
  const task: TaskRow = {
    no: 0,
    id: newId(tx, draft.kind),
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

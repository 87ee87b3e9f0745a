import { inDirectory, repoConfig } from "../../ground/config/repo-config.ts";
import { isSealed } from "../../ground/host/sealing.ts";
import { taskDirectory } from "../../ground/host/task-directory.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { toUsd } from "../../ground/protocol/money.ts";
import type { LeastGrade } from "../../ground/protocol/revision.ts";
import type { Related, Task, TaskDetail } from "../../ground/protocol/task.ts";
import { attemptsOf } from "./attempt-row.ts";
import { candidatesOf } from "./candidates.ts";
import { descriptionOf, type Lane, laneOf, requestOf, type TaskRow, type Work, workOf } from "./row.ts";
import type { Tasks } from "./tasks.ts";

export function costOf(task: Pick<TaskRow, "cost_nanos" | "unpriced">): number | null {
  return task.unpriced ? null : toUsd(task.cost_nanos);
}

export function leastGradeOf(tasks: Tasks, task: TaskRow): LeastGrade {
  return requestOf(task).require ?? repoConfig(tasks.config.current, laneOf(task).repo)?.require ?? "passes";
}

export function maxAttemptsOf(tasks: Tasks, task: TaskRow): number {
  return requestOf(task).maxAttempts ?? tasks.config.current.max_attempts;
}

export function verifyOf(tasks: Tasks, task: TaskRow): string | undefined {
  const { verify, directory = "", plans } = requestOf(task);
  if (plans) return undefined;
  return verify === undefined
    ? repoConfig(tasks.config.current, laneOf(task).repo, directory)?.verify
    : inDirectory(directory, verify);
}

function resultOf(task: TaskRow, lane: Lane, work: Work): Task["result"] {
  if (task.status !== "done" || task.kind === "board") return undefined;
  if (lane.repo !== undefined && !work.changes?.files) return "no_changes";
  return work.check?.exitCode === 0 ? "checked" : "unchecked";
}

export function viewOf(tasks: Tasks, task: TaskRow, depth: "event" | "list" | "detail" = "event"): Task {
  const lane = laneOf(task);
  const work = workOf(task);
  const why = (task.status === "queued" && tasks.lifecycle.whyQueued(lane)) || task;
  const view: Task = {
    id: task.id,
    title: task.title,
    kind: task.kind,
    status: task.status,
    reason: why.reason ?? undefined,
    detail: why.detail ?? undefined,
    priority: task.priority,
    capabilities: lane.capabilities,
    agent: task.agent ?? lane.agent,
    worker: task.worker ?? undefined,
    parent: task.parent ?? undefined,
    attempts: task.attempts,
    costUsd: costOf(task),
    repo: lane.repo,
    base: lane.repo && (work.base ?? requestOf(task).base),
    branch: work.branch,
    head: work.head,
    exitCode: work.exitCode,
    result: resultOf(task, lane, work),
    changes: work.changes,
    closing: work.closing,
    escalations: work.escalations,
    createdAt: task.created_at,
    updatedAt: task.updated_at,
  };
  return lane.repo === undefined ? view : Object.assign(view, tasks.lifecycle.describe(task, depth));
}

function relatedIn(reader: Reader, source: string, key: string | number): Related[] {
  const sql = `SELECT id, title, status, work ->> 'rejected' IS NOT NULL AS rejected FROM ${source}`;
  return reader
    .all<Related>(sql, key)
    .map(({ rejected, ...other }) => (rejected ? { ...other, rejected: true } : other));
}

/** A task with its ties to others. They cost a look-up each, which events do without. */
export function listedViewOf(tasks: Tasks, task: TaskRow, depth: "list" | "detail" = "list"): Task {
  const { ledger } = tasks;
  const needed = "dependencies CROSS JOIN tasks ON no = needs WHERE task = ?";
  const dependsOn = relatedIn(ledger, needed, task.no);
  const view = viewOf(tasks, task, depth);
  if (dependsOn.length > 0) view.dependsOn = dependsOn;
  return view;
}

export function detailOf(tasks: Tasks, task: TaskRow): TaskDetail {
  const { ledger, paths } = tasks;
  const { command, budgetUsd } = requestOf(task);
  const last = attemptsOf(ledger, task).find(({ role }) => role === "work");
  const directory = taskDirectory(paths.state, task.id);
  const related = (column: "id" | "parent", id: string): Related[] =>
    relatedIn(ledger, `tasks WHERE ${column} = ? ORDER BY no`, id);
  const candidates = candidatesOf(ledger, task).map(({ id }) => id);
  const subtasks = related("parent", task.id).filter(({ id }) => !candidates.includes(id));
  return {
    dependsOn: [],
    partOf: task.parent === null ? undefined : related("id", task.parent)[0],
    subtasks: subtasks.length > 0 ? subtasks : undefined,
    ...listedViewOf(tasks, task, "detail"),
    description: descriptionOf(ledger, task),
    key: task.key ?? undefined,
    command,
    directory: requestOf(task).directory,
    verify: verifyOf(tasks, task),
    check: workOf(task).check,
    plan: workOf(task).plan,
    budgetUsd,
    maxAttempts: maxAttemptsOf(tasks, task),
    workspace: task.live_attempt === null && isSealed(directory) ? directory.workspace : undefined,
    confinement: last?.confinement ?? undefined,
  };
}

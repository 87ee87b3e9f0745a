import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { isCandidate, isUndecided } from "../../tasks/candidates.ts";
import { allDependantsOf, dependenciesOf } from "../../tasks/dependencies.ts";
import { move, readyState } from "../../tasks/move.ts";
import type { Include, Incoming, TaskRow } from "../../tasks/row.ts";
import { isBeingReviewed, laneOf, requestOf, taskByNo, taskWithId, workOf } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import type { RevisionRow } from "../revisions/row.ts";
import {
  closingIn,
  followsItsBase,
  includedIn,
  newestRevision,
  revisionByNo,
  tasksIncluding,
} from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";

export const MERGING: Why = { reason: "merging", detail: "Other work is being merged into its own." };

const isTurnedDown = (task: TaskRow): boolean =>
  workOf(task).rejected !== undefined || (isFinished(task.status) && task.status !== "done");

/** Of the tasks that this one was put after, those whose work is still wanted. */
export const stillAfter = (reader: Reader, task: TaskRow): number[] | undefined =>
  workOf(task).after?.filter((no) => !isTurnedDown(taskByNo(reader, no)));

/** The tasks whose work this one is to start from: its dependencies in the same repository, and those it was put after. */
function tasksBeneath(reader: Reader, task: TaskRow): TaskRow[] {
  const { repo } = laneOf(task);
  const after = (stillAfter(reader, task) ?? []).map((no) => taskByNo(reader, no));
  return [...dependenciesOf(reader, task).filter((needed) => laneOf(needed).repo === repo), ...after];
}

/** The revisions that a task should hold now, oldest first. What has landed stays, and so do its subtasks. */
export function wantedIncludes(reader: Reader, task: TaskRow): Include[] {
  const wanted = new Map<number, boolean>();
  const add = (no: number, within: boolean): void => void wanted.set(no, within && (wanted.get(no) ?? true));
  for (const { revision: no, within = false } of workOf(task).includes ?? []) {
    const revision = revisionByNo(reader, no);
    if (revision.state === "landed" || isSubtaskOf(reader, revision, task)) add(no, within);
  }
  for (const other of tasksBeneath(reader, task)) {
    const revision = newestRevision(reader, other.no);
    if (!revision) continue;
    for (const { no, within } of includedIn(reader, revision)) add(no, within === 1);
    add(revision.no, false);
  }
  return [...wanted].sort(([a], [b]) => a - b).map(([revision, within]) => ({ revision, within: within || undefined }));
}

export function isSubtaskOf(reader: Reader, revision: RevisionRow, task: TaskRow): boolean {
  let { parent } = taskByNo(reader, revision.task);
  while (parent !== null && parent !== task.id) parent = taskWithId(reader, parent)?.parent ?? null;
  return parent !== null;
}

/** Whether a task's work starts from something other than it should. */
export function isStale(reader: Reader, task: TaskRow): boolean {
  // Candidates are compared on the base that they began on. The one that is chosen is then carried over.
  if (isCandidate(task)) return false;
  const { includes = [], onto } = workOf(task);
  const numbers = (list: Include[]): string =>
    list
      .map(({ revision }) => revision)
      .sort((a, b) => a - b)
      .join();
  return onto !== undefined || numbers(includes) !== numbers(wantedIncludes(reader, task));
}

/** Whether it is to be carried over now: it is stale, and all that it starts from has come to rest. */
export function owesCarrying(reader: Reader, task: TaskRow): boolean {
  const isSettled = (other: TaskRow): boolean => {
    const landed = newestRevision(reader, other.no)?.state === "landed";
    return other.status === "done" && !workOf(other).rejected && (landed || !isStale(reader, other));
  };
  return isStale(reader, task) && tasksBeneath(reader, task).every(isSettled);
}

/** The subtasks whose newest revision is not the one that the task holds. */
export function changedSubtasks(reader: Reader, task: TaskRow): Incoming[] {
  const held = (workOf(task).includes ?? []).map(({ revision }) => revisionByNo(reader, revision));
  return [...new Set(held.map((revision) => revision.task))].flatMap((no) => {
    const child = taskByNo(reader, no);
    if (child.parent !== task.id || child.status !== "done" || workOf(child).rejected) return [];
    const newest = newestRevision(reader, no);
    return held.some((revision) => revision.no === newest?.no) ? [] : { subtask: no };
  });
}

function whyNotBuiltOn(reader: Reader, task: TaskRow, needed: TaskRow): string | undefined {
  const name = `Its dependency ${needed.id}`;
  if (workOf(needed).rejected) return `${name} was rejected. To go on without it: colibri retry ${task.id}`;
  const revision = newestRevision(reader, needed.no);
  const { outcome } = (revision ? closingIn(revision) : workOf(needed).closing) ?? {};
  if (outcome === "blocked" && !revision?.accepted_at)
    return `${name} is blocked. To go on: colibri reply ${needed.id} "..."`;
  if (!revision || revision.state === "proposed" || !followsItsBase(needed, revision)) return undefined;
  const rejected = includedIn(reader, revision).find(({ state }) => state === "rejected");
  if (rejected) return `${name} builds on rejected work. To go on without that: colibri retry ${needed.id}`;
  return isStale(reader, needed) ? `${name} is out of date.` : undefined;
}

/** Why a task whose dependencies are done must still wait before its agent starts. */
export function whyNotStartable(reader: Reader, task: TaskRow): Why | undefined {
  if (isBeingReviewed(task)) return undefined;
  for (const needed of dependenciesOf(reader, task)) {
    const detail = whyNotBuiltOn(reader, task, needed);
    if (detail) return { reason: "dependency", detail };
  }
  const { incoming, unsaved, after } = workOf(task);
  if (laneOf(task).repo === undefined || unsaved) return undefined;
  const wantsStaging = requestOf(task).fromStaging && after === undefined;
  if (incoming?.length || wantsStaging || owesCarrying(reader, task)) return MERGING;
  return isUndecided(task) ? { reason: "candidates", detail: "Waits for its candidates." } : undefined;
}

/** Lets all that builds on a task know that its work, or what was decided about that, has changed. */
export function tellDependants(shop: Workshop, tx: Tx, task: TaskRow): void {
  const { tasks } = shop;
  for (const { no } of allDependantsOf(tx, task)) {
    const dependant = taskByNo(tx, no);
    if (dependant.status === "done") tx.afterCommit(() => shop.tendSoon(no));
    if (dependant.status !== "queued" && !(dependant.status === "waiting" && dependant.reason === "dependency"))
      continue;
    const state = readyState(tasks, tx, dependant);
    if (state.status !== dependant.status || (state.detail ?? null) !== dependant.detail)
      move(tasks, tx, dependant, state);
  }
  for (const no of tasksIncluding(tx, task.no)) tx.afterCommit(() => shop.tendSoon(no));
}

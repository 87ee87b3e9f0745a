import { askGit } from "../../../ground/host/git.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { LandingPlan } from "../../../ground/protocol/methods/work.ts";
import { isAcceptable } from "../../../ground/protocol/obstacles.ts";
import type { NotReady, NotReadyReason } from "../../../ground/protocol/revision.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { findTask, isBeingChecked, isBeingReviewed, laneOf, requestOf, taskByNo, workOf } from "../../tasks/row.ts";
import { openPullOf } from "../forges/row.ts";
import { catchUp, tend } from "../heads/tending.ts";
import { tipOf } from "../mirror/tips.ts";
import { obstaclesTo, ownObstaclesTo } from "../revisions/readiness.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { changesIn, newestRevision, revisionByNo } from "../revisions/row.ts";
import { withIncluded } from "../staging/stack.ts";
import type { Workshop } from "../workshop.ts";

/** A revision that a landing would take. */
export interface TakenRevision {
  task: TaskRow;
  revision: RevisionRow;
  target: string;
  includedBy?: string;
  accepts: NotReady[];
}

export interface Selection {
  choices: TakenRevision[];
  leftOut: { task: TaskRow; why: NotReady }[];
}

/** Naming a task overrules these too: a clash is tried afresh, and work may go to a second branch. */
const OVERRULED: NotReadyReason[] = [
  "no_target",
  "clash",
  "clash_queued",
  "landed",
  "landing",
  "proposed",
  "pull_stuck",
  "subtask",
];
/** Work that was not named comes along with a task that was, if no more than this stands against it. */
const COMES_ALONG: NotReadyReason[] = [
  "no_target",
  "clash",
  "clash_queued",
  "landed",
  "landing",
  "no_changes",
  "unchecked",
];

/** The task's own target, or for one that has none the branch that is checked out. */
async function targetOf(task: TaskRow, into: string | undefined): Promise<string> {
  const { repo = "" } = laneOf(task);
  const target = into ?? requestOf(task).target ?? (await askGit(repo, ["branch", "--show-current"]));
  const nameIt = "Name the branch to land on with --into.";
  if (!target) throw new ColibriError("CONFLICT", `${repo} has no branch checked out. ${nameIt}`);
  if (target.startsWith("colibri/"))
    throw new ColibriError("CONFLICT", `${target} is one of Colibri's own branches. ${nameIt}`);
  if (await tipOf(repo, target)) return target;
  throw new ColibriError("INVALID_REPO", `${repo} has no branch named ${target}.${into ? "" : ` ${nameIt}`}`);
}

/** A deleted branch or an undone landing turns a task down more lightly than `reject`: naming it brings it back. */
function isAccepted({ reason }: NotReady, task: TaskRow): boolean {
  const { deleted, undone } = workOf(task).rejected ?? {};
  return isAcceptable(reason) || (reason === "rejected" && (deleted ?? undone) === true);
}

/** Whether a task is held back only by work that is in a pull request, on which another can be stacked. */
export const isHeldByPull = (reader: Reader, { reason, cause }: NotReady): boolean =>
  reason === "held_back" && cause !== undefined && openPullOf(reader, findTask(reader, cause).no) !== undefined;

/** What keeps a task that was named from landing, if anything does. */
export function objectionTo(reader: Reader, task: TaskRow, named: Set<string>, pr = false): NotReady | undefined {
  const isWaived = (one: NotReady, owner = task): boolean => isAccepted(one, owner) || OVERRULED.includes(one.reason);
  const comesAlong = (id: string): boolean =>
    ownObstaclesTo(reader, findTask(reader, id)).every(
      (one) => (named.has(id) && isWaived(one, findTask(reader, id))) || COMES_ALONG.includes(one.reason),
    );
  return obstaclesTo(reader, task).find(
    (one) =>
      !isWaived(one) &&
      !(pr && isHeldByPull(reader, one)) &&
      !(one.reason === "held_back" && one.cause && comesAlong(one.cause)),
  );
}

/** Lists all that landing these tasks would take. Unless they are `named`, only those that are ready are taken. */
export async function planLanding(
  { tasks }: Workshop,
  rows: TaskRow[],
  { into, pr = false }: { into?: string; pr?: boolean },
  named: boolean,
): Promise<Selection> {
  const { ledger } = tasks;
  const ids = new Set(rows.map(({ id }) => id));
  const choices = new Map<string, TakenRevision>();
  const leftOut: Selection["leftOut"] = [];
  for (const task of rows) {
    if (laneOf(task).repo === undefined) throw new ColibriError("CONFLICT", `Task ${task.id} has no repository.`);
    const revision = newestRevision(ledger, task.no);
    const why = named
      ? objectionTo(ledger, task, ids, pr)
      : obstaclesTo(ledger, task, revision).find(
          (one) =>
            one.reason !== "landing" && !(into && one.reason === "no_target") && !(pr && isHeldByPull(ledger, one)),
        );
    if (why) leftOut.push({ task, why });
    if (why || !revision) continue;
    const target = await targetOf(task, into);
    for (const one of withIncluded(ledger, [revision], target)) {
      const owner = taskByNo(ledger, one.task);
      if (pr && !ids.has(owner.id) && (one.state === "landed" || openPullOf(ledger, owner.no))) continue;
      const accepts =
        one.state === "landed" ? [] : ownObstaclesTo(ledger, owner).filter((why) => isAccepted(why, owner));
      const includedBy = ids.has(owner.id) ? undefined : task.id;
      choices.getOrInsert(`${one.no} ${target}`, { task: owner, revision: one, target, includedBy, accepts });
    }
  }
  return { choices: [...choices.values()], leftOut };
}

export function planView({ choices, leftOut }: Selection): LandingPlan {
  return {
    takes: choices.map(({ task: { id, title }, revision, ...rest }) => ({
      id,
      title,
      revision: revision.number,
      repo: revision.repo,
      changes: changesIn(revision),
      ...rest,
    })),
    leftOut: leftOut.map(({ task: { id, title }, why }) => ({ id, title, why })),
  };
}

/** Naming a task accepts what its operator could know of, and so not the outcome of a review that was still to end. */
function refuseUnseenVerdict(reader: Reader, task: TaskRow): void {
  const why = ownObstaclesTo(reader, task).find(({ reason }) => reason === "disputed" || reason === "unreviewed");
  if (!why) return;
  const next = `See: colibri show ${task.id}. To land it all the same, ask again.`;
  throw new ColibriError(
    "CONFLICT",
    `Nothing was landed. Task ${task.id} has just been reviewed. ${why.detail} ${next}`,
  );
}

/** These tasks as they stand once the user's commits are taken in, checked and reviewed. `patient` waits for an agent's too. */
export async function settledTasks(
  shop: Workshop,
  rows: TaskRow[],
  patient: boolean,
  signal: AbortSignal,
): Promise<TaskRow[]> {
  const { ledger, activity, lifecycle } = shop.tasks;
  const read = (no: number): TaskRow => taskByNo(ledger, no);
  const held = (task: TaskRow): TaskRow[] =>
    (workOf(task).includes ?? []).map(({ revision }) => read(revisionByNo(ledger, revision).task));
  const concerned = [...new Set([...rows.flatMap(held), ...rows].map(({ no }) => no))];
  await catchUp(shop, concerned.map(read));
  const isReviewNear = (task: TaskRow): boolean =>
    isBeingReviewed(task) &&
    (task.status === "started" ||
      (task.status === "queued" && (lifecycle.whyQueued(laneOf(task))?.reason ?? "capacity") === "capacity"));
  const isOwed = (task: TaskRow): boolean =>
    (isBeingChecked(task) || isReviewNear(task)) &&
    (patient || (workOf(task).handIn ?? newestRevision(ledger, task.no))?.by !== laneOf(task).by);
  const awaited = new Set(concerned.filter((no) => isOwed(read(no))));
  for (const no of concerned) {
    // One that builds on what has just been checked is about to be carried over.
    if (read(no).status === "done" && workOf(read(no)).includes?.length) await tend(shop, no);
    while (isOwed(read(no))) {
      awaited.add(no);
      await activity.next(no, signal);
    }
  }
  for (const { no } of rows) if (patient && awaited.has(no)) refuseUnseenVerdict(ledger, read(no));
  return rows.map(({ no }) => read(no));
}

// A review is the task's next attempt, so it waits in line, parks and spends as work does. While one is owed, the
// task's lane names the reviewer and its newest revision's verdict is `pending`.

import { needsOf } from "../../../ground/config/agent-named.ts";
import { repoConfig } from "../../../ground/config/repo-config.ts";
import { REVIEW_ROUNDS } from "../../../ground/config/sections/repos.ts";
import { removeTreeInBackground } from "../../../ground/host/files.ts";
import { randomId } from "../../../ground/host/ids.ts";
import { reviewDirectory } from "../../../ground/host/task-directory.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import type { Review } from "../../../ground/protocol/review.ts";
import { liveRoleOf } from "../../tasks/attempt-row.ts";
import { isCandidate } from "../../tasks/candidates.ts";
import { isErrand } from "../../tasks/errands.ts";
import { laneOf, type Reviewing, requestOf, type TaskRow, workOf } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { changeLane, updateRequest, updateWork } from "../../tasks/updates.ts";
import type { RevisionRow } from "../revisions/row.ts";
import {
  changesIn,
  closingIn,
  forerunners,
  includedIn,
  newestRevision,
  reviewOn,
  updateRevision,
} from "../revisions/row.ts";

const SITE_LENGTH = 6;

const sectionOf = ({ config }: Tasks, task: TaskRow): ReturnType<typeof repoConfig> =>
  repoConfig(config.current, laneOf(task).repo, requestOf(task).directory ?? "");

/** A subtask's work is reviewed as part of its parent's. */
export function reviewerOf(tasks: Tasks, task: TaskRow): string | undefined {
  const isOwn = (task.parent === null || isCandidate(task)) && !isErrand(task);
  const { reviewer = isOwn ? sectionOf(tasks, task)?.reviewer : undefined } = requestOf(task);
  return reviewer ?? undefined;
}

export function recordReview(tx: Tx, revision: RevisionRow, review: Review | undefined): void {
  updateRevision(tx, revision.no, { review: review ? JSON.stringify(review) : null });
}

/** The last revision of the same change on which a reviewer gave a verdict, if that was an objection. */
export function lastObjectedTo(reader: Reader, revision: RevisionRow): RevisionRow | undefined {
  const judged = forerunners(reader, revision).findLast((earlier) => hasVerdict(reviewOn(earlier)));
  return judged && reviewOn(judged)?.verdict === "objected" ? judged : undefined;
}

const hasVerdict = (review: Review | undefined): boolean =>
  review?.verdict === "approved" || review?.verdict === "objected";

/** A change that Colibri only moved to a new base keeps its verdict, since reading it again would cost as much again. */
function carriedReview(reader: Reader, revision: RevisionRow): Review | undefined {
  const substanceOf = (one: RevisionRow): string =>
    JSON.stringify([one.changes, includedIn(reader, one).flatMap(({ no, within }) => (within ? no : []))]);
  let later = revision;
  for (const earlier of forerunners(reader, revision).reverse()) {
    if (later.by !== "colibri" || substanceOf(earlier) !== substanceOf(revision)) return undefined;
    if (hasVerdict(reviewOn(earlier))) return reviewOn(earlier);
    later = earlier;
  }
  return undefined;
}

/** An author that gives up over an objection is not reviewed again, and the operator must still hear both sides. */
function unmetObjection(reader: Reader, revision: RevisionRow): Review | undefined {
  const objected = lastObjectedTo(reader, revision);
  const review = objected && reviewOn(objected);
  return review && { ...review, answer: closingIn(revision).summary };
}

/** A review that has not come to anything yet. */
export function blankReview(tasks: Tasks, tx: Tx, task: TaskRow, revision: RevisionRow, reviewer: string): Review {
  const answered = revision.by === "agent" && lastObjectedTo(tx, revision) !== undefined;
  return {
    reviewer,
    verdict: "pending",
    summary: "",
    findings: [],
    round: (workOf(task).objections ?? 0) + 1,
    rounds: sectionOf(tasks, task)?.review_rounds ?? REVIEW_ROUNDS,
    answer: answered ? closingIn(revision).summary : undefined,
    at: tx.now,
  };
}

/** Makes a review the task's next attempt. The caller puts the task in line. */
export function beginReview(
  tasks: Tasks,
  tx: Tx,
  task: TaskRow,
  revision: RevisionRow,
  reviewer: string,
  before?: Reviewing["before"],
): void {
  const lane = laneOf(task);
  const needs = needsOf(tasks.config.current, lane, task.agent ?? "");
  recordReview(tx, revision, blankReview(tasks, tx, task, revision, reviewer));
  updateWork(tx, task, { reviewing: { site: randomId(SITE_LENGTH), before } });
  changeLane(tx, task, { ...lane, review: { agent: reviewer, needs } });
}

/** Begins the review of work that would otherwise be done, if it is owed one. Says whether it is. */
export function beginOwedReview(tasks: Tasks, tx: Tx, task: TaskRow, revision: RevisionRow): boolean {
  if (hasVerdict(reviewOn(revision))) return false;
  if (changesIn(revision).files === 0) return false;
  const isFinished = closingIn(revision).outcome === "finished";
  const standing = carriedReview(tx, revision) ?? (isFinished ? undefined : unmetObjection(tx, revision));
  if (standing) recordReview(tx, revision, standing);
  const reviewer = reviewerOf(tasks, task);
  if (standing || reviewer === undefined || !isFinished) return false;
  beginReview(tasks, tx, task, revision, reviewer);
  return true;
}

/** Removes a reviewer's copy of the work, and its conversation. */
export function discardSite({ log, paths }: Tasks, tx: Tx, task: TaskRow, site: string): void {
  const { root } = reviewDirectory(paths.state, task.id, site);
  tx.afterCommit(() => {
    removeTreeInBackground(root).catch((error: unknown) =>
      log.error("Could not remove a review's files", error, { root }),
    );
  });
}

/** Ends the wait for a review with this result. The caller moves the task. */
export function closeReview(tasks: Tasks, tx: Tx, task: TaskRow, review: Review | undefined): void {
  const revision = newestRevision(tx, task.no);
  const { reviewing } = workOf(task);
  if (revision) recordReview(tx, revision, review);
  // A reviewer that is still stopping has its files removed when it has.
  if (reviewing && liveRoleOf(tx, task) !== "review") discardSite(tasks, tx, task, reviewing.site);
  updateWork(tx, task, { reviewing: undefined });
  changeLane(tx, task, { ...laneOf(task), review: undefined });
}

/** Ends a review that is no longer wanted. One that the operator asked for leaves the work as it found it. */
export function callOffReview(tasks: Tasks, tx: Tx, task: TaskRow): void {
  const revision = newestRevision(tx, task.no);
  const pending = revision && reviewOn(revision);
  const { before } = workOf(task).reviewing ?? {};
  if (before) updateRequest(tx, task, { reviewer: before.reviewer });
  const unfinished: Review | undefined = pending && { ...pending, verdict: "none", summary: "It was called off." };
  closeReview(tasks, tx, task, before ? before.review : unfinished);
}

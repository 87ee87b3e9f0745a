import type { Reader } from "../../../ground/ledger/sql.ts";
import { isAcceptable, isClash } from "../../../ground/protocol/obstacles.ts";
import type { NotReady, NotReadyReason } from "../../../ground/protocol/revision.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { isBeingVisited } from "../../tasks/attempt-row.ts";
import { candidateAround } from "../../tasks/candidates.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { isBeingChecked, laneOf, taskByNo, workOf } from "../../tasks/row.ts";
import { openPullOf } from "../forges/row.ts";
import { isBeingLanded } from "../landing/row.ts";
import type { RevisionRow } from "./row.ts";
import { breachesIn, changesIn, clashOf, closingIn, includedIn, newestRevision, reviewOn } from "./row.ts";

const SHORTFALLS = {
  partial: "Its agent says that it did only part of the task.",
  blocked: "Its agent says that it is blocked.",
  check_wrong: "Its agent says that the check is wrong.",
};

/** Of an included revision, these do not hold back what includes it. */
const HARMLESS: NotReadyReason[] = ["no_changes", "landing", "no_target"];
/** Work that lies within another's own change is judged as part of that, unless it was withdrawn. */
const WITHDRAWN: NotReadyReason[] = ["rejected", "unfinished", "checking", "reviewing"];

const because = (reason: NotReadyReason, detail: string, cause?: string): NotReady => ({ reason, detail, cause });

const fateOf = ({ status }: TaskRow): string =>
  status === "failed" ? "failed" : status === "cancelled" ? "was cancelled" : `is ${status}`;

function* ownObstacles(reader: Reader, task: TaskRow, revision: RevisionRow | undefined): Generator<NotReady> {
  const { rejected, targetGone } = workOf(task);
  if (rejected) {
    const { deleted, undone, reason = "" } = rejected;
    const why = reason ? `: ${reason.replace(/(?<![.!?])$/, ".")}` : ".";
    yield because("rejected", undone ? reason : `${deleted ? "Its branch was deleted" : "It was rejected"}${why}`);
  }
  if (isBeingChecked(task)) return yield because("checking", "Its work is being checked.");
  const reviewer = laneOf(task).review?.agent;
  if (reviewer !== undefined) return yield because("reviewing", `Its work is with reviewer ${reviewer}.`);
  if (task.reason === "verify_failed") return yield because("check_failed", "Its check failed.");
  if (isBeingVisited(reader, task)) return yield because("unfinished", "Someone has it open in a terminal.");
  if (task.status !== "done" || !revision) {
    return yield because(
      "unfinished",
      revision && !isFinished(task.status) ? "It was sent back." : `It ${fateOf(task)}.`,
    );
  }
  if (revision.state === "landed") yield because("landed", "It has landed.");
  if (revision.state === "proposed") {
    const { url, problem } = openPullOf(reader, task.no) ?? {};
    const where = `It is in a pull request${url ? `: ${url}` : "."}`;
    yield problem ? because("pull_stuck", `${problem} ${where}`) : because("proposed", where);
  }
  if (isBeingLanded(reader, revision)) yield because("landing", "It is being landed.");
  const contest = candidateAround(reader, task)?.parent;
  if (contest)
    yield because("candidate", `It is a try at task ${contest}, and only that lands. See: colibri compare ${contest}`);
  else if (task.parent !== null) yield because("subtask", `It lands as part of task ${task.parent}.`);

  const accepted = revision.accepted_at !== null;
  const { outcome } = closingIn(revision);
  if (outcome !== "finished" && !accepted) yield because(outcome, SHORTFALLS[outcome]);
  if (changesIn(revision).files === 0) return yield because("no_changes", "It changed nothing.");
  const breaches = breachesIn(revision);
  const forbidden = breaches.find(({ decision }) => decision === "block");
  if (forbidden) yield because("forbidden", forbidden.reason);
  if (targetGone && revision.state === "open") {
    const instead = `To land it on another branch: colibri land ${task.id} --into BRANCH`;
    yield because("no_target", `Its target, ${revision.target}, has been renamed or deleted. ${instead}`);
  }
  const clash = clashOf(revision);
  if (clash && !clash.queued) yield because("clash", clash.detail);
  if (!accepted && breaches[0] && !forbidden) yield because("needs_grant", breaches[0].reason);
  if (!accepted) yield* doubtsAbout(revision);
  if (clash?.queued) yield because("clash_queued", `${clash.detail} Other work that clashes there is mended first.`);
}

function* doubtsAbout(revision: RevisionRow): Generator<NotReady> {
  const review = reviewOn(revision);
  if (review?.verdict === "objected") yield because("disputed", "Its reviewer objects to it.");
  if (revision.grade === "altered") yield because("altered", "It changed what its check asks.");
  if (revision.grade === "passes" && revision.requires === "proven")
    yield because("unproven", "It must be proven, and only passes.");
  if (review && review.verdict !== "approved" && review.verdict !== "objected")
    yield because("unreviewed", "Its reviewer gave no verdict.");
  if ((revision.grade ?? "unchecked") === "unchecked") yield because("unchecked", "It has no check.");
}

function* heldBy(reader: Reader, revision: RevisionRow): Generator<NotReady> {
  for (const included of includedIn(reader, revision)) {
    if (included.state === "landed") continue;
    const task = taskByNo(reader, included.task);
    const newest = newestRevision(reader, task.no);
    const counts = ({ reason }: NotReady): boolean =>
      task.parent !== null
        ? WITHDRAWN.includes(reason)
        : !HARMLESS.includes(reason) && !(included.within && isClash(reason));
    const obstacles = [...ownObstacles(reader, task, newest).filter(counts)];
    const [first] = obstacles;
    const name = `It builds on task ${task.id}`;
    if (first?.reason === "rejected" || (isFinished(task.status) && task.status !== "done")) {
      yield because(
        "held_back",
        `${name}, which ${first?.reason === "rejected" ? "was rejected" : fateOf(task)}.`,
        task.id,
      );
    } else if (task.status !== "done") {
      yield because("out_of_date", `${name}, which is being changed. It will then be carried over.`, task.id);
    } else if (newest?.no !== included.no) {
      yield because("out_of_date", `${name}, which has a newer revision.`, task.id);
    } else if (first?.reason === "clash_queued") {
      yield because("clash_queued", `${name}, which clashes and waits to be mended.`, task.id);
    } else if (first) {
      yield because("held_back", `${name}, which is not ready. ${first.detail}`, task.id);
    }
  }
}

/**
 * The one readiness rule: all that keeps a task's newest revision from being ready, the weightiest first. What its
 * acceptance cannot overrule comes before what it can. A wait for its turn is last, since none comes while more is amiss.
 */
export function obstaclesTo(reader: Reader, task: TaskRow, revision = newestRevision(reader, task.no)): NotReady[] {
  const own = [...ownObstacles(reader, task, revision)];
  if (task.status !== "done" || !revision || revision.state === "landed" || revision.state === "empty") return own;
  const [lasting, acceptable] = [false, true].map((kind) => own.filter(({ reason }) => isAcceptable(reason) === kind));
  if (lasting?.some(({ reason }) => reason === "no_changes")) return own;
  const isWait = ({ reason }: NotReady): number => Number(reason === "clash_queued");
  return [...(lasting ?? []), ...heldBy(reader, revision), ...(acceptable ?? [])].sort((a, b) => isWait(a) - isWait(b));
}

/** The obstacles that are a task's own, whatever it builds on. */
export const ownObstaclesTo = (reader: Reader, task: TaskRow): NotReady[] => [
  ...ownObstacles(reader, task, newestRevision(reader, task.no)),
];

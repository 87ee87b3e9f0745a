import { Turns } from "../../../ground/host/turns.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { hasCode } from "../../../ground/protocol/errors.ts";
import type { Checkpoint } from "../../../ground/protocol/revision.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import type { AttemptRow } from "../../tasks/attempt-row.ts";
import { move, requeue } from "../../tasks/move.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { baseOf, isBeingChecked, isBeingReviewed, laneOf, requestOf, taskByNo, workOf } from "../../tasks/row.ts";
import type { State } from "../../tasks/states.ts";
import { updateWork } from "../../tasks/updates.ts";
import { dropCheck } from "../checks/ending.ts";
import { unfinishedChecks } from "../checks/queue.ts";
import { noticeUndone } from "../landing/undone.ts";
import { measureChanges } from "../mirror/changes.ts";
import { branchTips } from "../mirror/tips.ts";
import { unbundle } from "../mirror/unbundling.ts";
import { callOffReview } from "../reviews/asking.ts";
import { recordRevision } from "../revisions/recording.ts";
import { clashOf, followsItsBase, missedLanding, newestRevision, revisionByNo } from "../revisions/row.ts";
import { judgeInPlace, someOf } from "../revisions/verdicts.ts";
import { startFromStaging } from "../staging/staging.ts";
import type { Workshop } from "../workshop.ts";
import { changedSubtasks, owesCarrying, stillAfter } from "./basis.ts";
import { landIfBack, publishBranch, readBranches, wasTouched } from "./branches.ts";
import { mergeOwed } from "./merging.ts";
import type { TaskInHand } from "./site.ts";
import { change, handInAgain, moveHead, note, Overtaken, siteOf } from "./site.ts";
import { noticeTargets } from "./targets.ts";

/** One thing at a time is done to a task's head and branch. */
const turns = new Turns();

/** Runs `action` on the task as it stands, and again whenever the task changes under it. */
export function inTurn(shop: Workshop, no: number, action: (site: TaskInHand) => Promise<void>): Promise<void> {
  const tryOnce = (): Promise<void> =>
    action(siteOf(shop, no)).catch((error: unknown) =>
      error instanceof Overtaken ? tryOnce() : Promise.reject(error),
    );
  return turns.take(tryOnce, String(no));
}

function withCommits(checkpoint: Checkpoint, become: (commit: string) => string): Checkpoint {
  const { head, index, branches, stashes } = checkpoint;
  return {
    ...checkpoint,
    head: become(head),
    index: index && become(index),
    branches: branches && Object.fromEntries(Object.entries(branches).map(([name, commit]) => [name, become(commit)])),
    stashes: stashes?.map(become),
  };
}

/** Takes an attempt's bundle into the mirror, and puts its work on the task's branch. */
export function takeInWork(
  shop: Workshop,
  attempt: AttemptRow,
  bundle: string,
  checkpoint?: Checkpoint,
): Promise<void> {
  return inTurn(shop, attempt.task, async (site) => {
    const { task, mirror } = site;
    if (workOf(task).savedBy !== attempt.id) {
      const { head, cleaned } = await unbundle(mirror, site.source, bundle, task);
      const changes = await measureChanges(mirror, baseOf(task), head);
      await note(shop, site, () => ({
        head,
        checkpoint: checkpoint && withCommits(checkpoint, cleaned),
        changes,
        savedBy: attempt.id,
      }));
    }
    await readBranches(shop, site);
    await publishBranch(shop, site);
  });
}

/** Whether finished work is to become a new revision, and at whose hand. */
function reopenerOf(reader: Reader, task: TaskRow): "operator" | "colibri" | undefined {
  const { incoming = [], head, unsaved, rejected } = workOf(task);
  if (!isFinished(task.status) || unsaved) return undefined;
  // A commit that was not made on top of a checkpoint does not vouch for that checkpoint.
  if (incoming.some((one) => "byOperator" in one && (task.status === "done" || one.from === head))) return "operator";
  // What made its check fail may have gone from beneath it.
  const handedIn = task.status === "done" || task.reason === "verify_failed";
  const revision = handedIn && !rejected ? newestRevision(reader, task.no) : undefined;
  if (!revision || !followsItsBase(task, revision)) return undefined;
  if (clashOf(revision) && laneOf(task).by !== "agent") return undefined;
  const isOwed =
    owesCarrying(reader, task) || changedSubtasks(reader, task).length > 0 || missedLanding(reader, task, revision);
  return isOwed ? "colibri" : undefined;
}

/** Brings in the user's commits, subtasks' work and a new base. Conflicts go to the agent, with their markers. */
async function bringUpToDate(shop: Workshop, site: TaskInHand): Promise<void> {
  const { tasks } = shop;
  const { ledger } = tasks;
  const { task } = site;
  const { handIn, checkpoint, unsaved } = workOf(task);
  const goesOn = handIn !== undefined || task.reason === "merging";
  const incoming = [...(workOf(task).incoming ?? []), ...(goesOn ? changedSubtasks(ledger, task) : [])];
  const carrying = goesOn && owesCarrying(ledger, task);
  if (unsaved || !(incoming.length > 0 || carrying || (handIn && checkpoint))) return;
  // Once it is rid of a rival's work, it does not go back on top of that if the rival is taken up again.
  const carried = carrying && { onto: undefined, after: stillAfter(ledger, task) };
  const { work, draft, news } = await mergeOwed(ledger, site, incoming, carrying);
  await change(shop, site, (tx, current) => {
    const conflicts = someOf(draft.conflicts);
    if (conflicts && laneOf(current).by !== "agent" && goesOn) {
      const detail = `It conflicts with the work that it builds on, in: ${conflicts}.`;
      updateWork(tx, current, { handIn: undefined });
      move(tasks, tx, current, { status: "failed", reason: "merge_conflict", detail });
      return;
    }
    moveHead(tx, current, { ...work, incoming: undefined, ...carried });
    const told = [...(workOf(current).news ?? []), ...news];
    updateWork(tx, current, { news: told.length > 0 ? [...new Set(told)] : undefined });
    if (!conflicts || !handIn) return;
    updateWork(tx, current, { handIn: undefined });
    requeue(tasks, tx, current);
  });
}

async function advance(shop: Workshop, site: TaskInHand): Promise<void> {
  const { tasks } = shop;
  await readBranches(shop, site);
  if (site.task.live_attempt !== null) return;
  const by = reopenerOf(tasks.ledger, site.task);
  if (by) await change(shop, site, (tx, task) => handInAgain(shop, tx, task, by));
  if (isBeingChecked(site.task) && !workOf(site.task).handIn && workOf(site.task).incoming?.length) {
    await change(shop, site, (tx, task) => {
      for (const check of unfinishedChecks(tx, task)) if (check.purpose === "revision") dropCheck(shop, tx, check);
      handInAgain(shop, tx, task, "operator");
    });
  }
  if (isBeingReviewed(site.task) && workOf(site.task).incoming?.length) {
    await change(shop, site, (tx, task) => {
      callOffReview(tasks, tx, task);
      handInAgain(shop, tx, task, "operator");
    });
  }
  if (site.task.reason === "merging" && requestOf(site.task).fromStaging && !workOf(site.task).after) {
    await startFromStaging(shop, site);
  }
  await bringUpToDate(shop, site);
  await publishBranch(shop, site);
  const { handIn } = workOf(site.task);
  if (handIn && isBeingChecked(site.task)) await recordRevision(shop, site, handIn);
  if (site.task.reason === "merging") await change(shop, site, (tx, task) => void requeue(tasks, tx, task));
}

/**
 * Does whatever a task's work is owed outside its workspace, in this order: take in what the user did to its branch,
 * merge, publish, record a revision. Each step is stored before the next, so one that a crash cut short is taken again.
 */
export function tend(shop: Workshop, no: number): Promise<void> {
  return inTurn(shop, no, async (site) => {
    const { task } = site;
    if (laneOf(task).repo === undefined) {
      if (workOf(task).handIn && isBeingChecked(task))
        await change(shop, site, (tx, current) => judgeInPlace(shop, tx, current));
      return;
    }
    await advance(shop, site).catch((error: unknown) => {
      const waits = site.task.reason === "merging" || (isBeingChecked(site.task) && workOf(site.task).handIn);
      if (!waits || !(hasCode(error, "INVALID_REPO") || hasCode(error, "NOT_FOUND"))) throw error;
      const failed: State = { status: "failed", reason: "workspace_failed", detail: error.message };
      return change(shop, site, (tx, current) => {
        updateWork(tx, current, { handIn: undefined });
        move(shop.tasks, tx, current, failed);
      });
    });
  });
}

/** Tends those of these tasks whose branches the user has touched. It gives nothing when none has a branch. */
export function catchUp(shop: Workshop, rows: TaskRow[]): Promise<void> | undefined {
  const { ledger, log } = shop.tasks;
  const worked = rows.filter(({ work, live_attempt }) => work !== null && live_attempt === null);
  // Whether a task is ready depends on the branches of all that it builds on.
  const held = new Set(worked.flatMap((task) => workOf(task).includes ?? []).map(({ revision }) => revision));
  const beneath = [...held].map((no) => taskByNo(ledger, revisionByNo(ledger, no).task));
  const branched = [...new Map([...beneath, ...worked].map((task) => [task.no, task])).values()].filter(
    (task) => workOf(task).tips,
  );
  if (branched.length === 0) return undefined;
  const lookIn = async ([repo, inRepo]: [string, TaskRow[]]): Promise<void> => {
    const names = inRepo.flatMap((task) => Object.keys(workOf(task).tips ?? {}));
    const found = await branchTips(repo, names).catch(() => undefined);
    if (found) {
      const undone = inRepo.filter((task) => workOf(task).rejected?.undone);
      await Promise.all([
        noticeUndone(shop, repo),
        noticeTargets(shop, repo, inRepo),
        ...undone.map(({ no }) => inTurn(shop, no, (site) => landIfBack(shop, site))),
      ]).catch((error: unknown) => log.error("Could not look at the targets", error, { repo }));
    }
    for (const task of found ? inRepo.filter((one) => wasTouched(ledger, one, found)) : []) {
      await tend(shop, task.no).catch((error: unknown) =>
        log.error("Could not take in a task's branch", error, { task: task.id }),
      );
    }
  };
  return Promise.all([...Map.groupBy(branched, (task) => laneOf(task).repo ?? "")].map(lookIn)).then(() => {});
}

import { askGit, git } from "../../../ground/host/git.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { isApart } from "../../tasks/candidates.ts";
import { move } from "../../tasks/move.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { baseOf, rootOf, taskByNo, workOf } from "../../tasks/row.ts";
import { updateWork } from "../../tasks/updates.ts";
import { pinFiltered } from "../filters/showing.ts";
import { recordMerged } from "../landing/starting.ts";
import { tryDelta } from "../mirror/applying.ts";
import { changedPaths } from "../mirror/changes.ts";
import { handOver } from "../mirror/handing-over.ts";
import { contains, fetchCommit, hasCommit, keepFor, pinCommit, withMirror } from "../mirror/mirror.ts";
import { branchTips, standingOf, tipOf } from "../mirror/tips.ts";
import { reject } from "../revisions/decisions.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { changesIn, includedIn, newestRevision, ownChangeOf } from "../revisions/row.ts";
import { isThere, isWhollyOn } from "../staging/stack.ts";
import type { Workshop } from "../workshop.ts";
import { MERGING } from "./basis.ts";
import type { TaskInHand } from "./site.ts";
import { change, note, Overtaken } from "./site.ts";

export const branchOf = (task: TaskRow): string => `colibri/${task.id}`;

const isOurs = (tip: string, known: { at: string; next?: string }): boolean => tip === known.at || tip === known.next;

/** A branch that goes while its task is at work, or once it has been dealt with, turns nothing down. */
function deletionCounts(reader: Reader, task: TaskRow): boolean {
  if (!isFinished(task.status) || workOf(task).rejected) return false;
  return task.status !== "done" || newestRevision(reader, task.no)?.state === "open";
}

/** Whether the user has done anything to a task's branches that Colibri has yet to take in. */
export function wasTouched(reader: Reader, task: TaskRow, found: Map<string, string | undefined>): boolean {
  const { tips = {}, branch, rejected } = workOf(task);
  return Object.entries(tips).some(([name, known]) => {
    const tip = found.get(name);
    if (tip === undefined) return name === branch && known.at !== "" && deletionCounts(reader, task);
    return !isOurs(tip, known) || (name === branch && rejected?.deleted === true);
  });
}

/** Takes in the user's commits on a task's branches, and the deletion of the one that it is on. */
export async function readBranches(shop: Workshop, site: TaskInHand): Promise<void> {
  const { task, source, mirror } = site;
  const { tips = {}, branch, rejected } = workOf(task);
  if (branch === undefined) return;
  // A checkout that has been moved or unmounted says nothing about its branches.
  const found = await branchTips(source, Object.keys(tips)).catch(() => undefined);
  if (!found || !wasTouched(shop.tasks.ledger, task, found)) return;
  for (const [name, known] of Object.entries(tips)) {
    const tip = found.get(name);
    if (tip === undefined || isOurs(tip, known)) continue;
    await withMirror(mirror, () => fetchCommit(mirror, source, tip).then(() => keepFor(mirror, task.id, [tip])));
    await pinFiltered(mirror, source, tip);
    const movedOn = known.next !== undefined && (await contains(mirror, tip, known.next));
    const delta = { from: (movedOn ? known.next : known.at) || baseOf(task), to: tip };
    const paths = (await changedPaths(mirror, delta)).map(({ path }) => path);
    await change(shop, site, (tx, current) => {
      const work = workOf(current);
      const incoming = [...(work.incoming ?? []), { ...delta, byOperator: true }];
      updateWork(tx, current, {
        incoming,
        tips: { ...work.tips, [name]: { at: tip } },
        byHand: [...new Set([...(work.byHand ?? []), ...paths])],
      });
      if (current.status === "queued") move(shop.tasks, tx, current, { status: "waiting", ...MERGING });
    });
  }
  const decision = { id: task.id, by: "operator" };
  if (
    found.has(branch) &&
    found.get(branch) === undefined &&
    tips[branch]?.at &&
    deletionCounts(shop.tasks.ledger, task)
  ) {
    const revision = task.status === "done" ? newestRevision(shop.tasks.ledger, task.no) : undefined;
    // People delete a branch once they have merged it, too.
    if (revision && (await landIfMerged(shop, site, revision))) return;
    await change(shop, site, (tx, current) => reject(shop, tx, current, { ...decision, deleted: true }));
  } else if (found.get(branch) !== undefined && rejected?.deleted) {
    await change(shop, site, (tx, current) => reject(shop, tx, current, { ...decision, undo: true }));
  }
}

async function landIfMerged(shop: Workshop, site: TaskInHand, revision: RevisionRow): Promise<boolean> {
  const { source, mirror } = site;
  const target = revision.target ?? (await askGit(source, ["branch", "--show-current"]));
  const tip = target && (await tipOf(source, target));
  if (!tip || changesIn(revision).files === 0 || !(await hasCommit(mirror, revision.head))) return false;
  await pinCommit(mirror, source, tip);
  const { ledger } = shop.tasks;
  const tried = await withMirror(mirror, () => tryDelta(mirror, ownChangeOf(revision), tip));
  if (!isThere(ledger, revision, tried)) return false;
  const isWhole = await withMirror(mirror, () => isWhollyOn(ledger, mirror, revision, tip));
  await change(shop, site, (tx) => {
    for (const held of isWhole ? includedIn(tx, revision) : []) {
      const isUndecided = held.state === "open" || held.state === "rejected";
      if (!held.within && isUndecided && taskByNo(tx, held.task).status === "done")
        recordMerged(shop, tx, held, target, tip);
    }
    recordMerged(shop, tx, revision, target, tip);
  });
  return true;
}

/** By task, the tip of its target on which its undone landing was last looked for. */
const soughtOn = new Map<number, string>();

/** Takes in that work which was taken off its target is there again, as after a revert of the revert. */
export async function landIfBack(shop: Workshop, site: TaskInHand): Promise<void> {
  const { task, source } = site;
  const revision = newestRevision(shop.tasks.ledger, task.no);
  if (!workOf(task).rejected?.undone || !revision?.target) return;
  const tip = (await branchTips(source, [revision.target])).get(revision.target);
  if (tip === undefined || soughtOn.get(task.no) === tip) return;
  if (await landIfMerged(shop, site, revision)) soughtOn.delete(task.no);
  else soughtOn.set(task.no, tip);
}

/**
 * Puts a task's saved work on its branch. One that the user has checked out is left alone, and the work takes a new
 * name. The move is noted first, so that after a crash it cannot pass for a commit of the user's.
 */
export async function publishBranch(shop: Workshop, site: TaskInHand): Promise<void> {
  const { task, source, mirror } = site;
  const { head, branch, tips = {}, incoming, rejected } = workOf(task);
  const waitsForUser = incoming?.some((one) => "byOperator" in one);
  // A candidate's work reaches the checkout only by being chosen.
  if (isApart(task)) return;
  if (head === undefined || waitsForUser || rejected?.deleted || (branch && tips[branch]?.at === head)) return;
  await withMirror(mirror, () => handOver(mirror, source, head, rootOf(task)));
  for (let count = 1; ; count++) {
    const name = count === 1 ? (branch ?? branchOf(task)) : `${branchOf(task)}-${count}`;
    const { tip, checkedOutIn } = await standingOf(source, name);
    const known = tips[name];
    if (tip !== head && tip !== "" && known && !isOurs(tip, known)) throw new Overtaken();
    if (tip !== head && tip !== "" && (!known || checkedOutIn)) continue;
    if (tip !== head) {
      await note(shop, site, (work) => ({ branch: name, tips: { ...work.tips, [name]: { at: tip, next: head } } }));
      await git(source, ["update-ref", "-m", `colibri: task ${task.id}`, `refs/heads/${name}`, head, tip]);
    }
    return note(shop, site, (work) => ({ branch: name, tips: { ...work.tips, [name]: { at: head } } }));
  }
}

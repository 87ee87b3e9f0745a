import { shellWord } from "../../../ground/host/shell-quoting.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError, hasCode } from "../../../ground/protocol/errors.ts";
import { taskByNo, workOf } from "../../tasks/row.ts";
import { verifyOf } from "../../tasks/view.ts";
import { pinFiltered } from "../filters/showing.ts";
import { catchUp } from "../heads/tending.ts";
import { changedPaths } from "../mirror/changes.ts";
import { contains, mirrorOf, pinCommit } from "../mirror/mirror.ts";
import { movesSubmodules, pinSubmodules } from "../mirror/submodules.ts";
import { tipOf } from "../mirror/tips.ts";
import { markLanded } from "../revisions/decisions.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { includedIn, ownChangeOf, revisionByNo } from "../revisions/row.ts";
import { someOf } from "../revisions/verdicts.ts";
import { quarrelsIn, settleQuarrel } from "../staging/clashes.ts";
import { isExcused, prove } from "../staging/proving.ts";
import { withIncluded } from "../staging/stack.ts";
import { lastStack } from "../staging/staging.ts";
import type { Workshop } from "../workshop.ts";
import { advanceBranch, occupiedIn, recoverCheckout } from "./checkout.ts";
import { writeHistory } from "./history.ts";
import type { LandingRow } from "./row.ts";
import { hasLandedOn, isOpen, landingByNo, updateLanding } from "./row.ts";

const revisionOf = (reader: Reader, landing: LandingRow): RevisionRow => revisionByNo(reader, landing.revision ?? 0);

/** Why a landing that was asked for is no longer wanted. `batch` are the revisions that land with it. */
function whyWithdrawn(reader: Reader, landing: LandingRow, batch: Set<number>): string | undefined {
  const withdrawal = (revision: RevisionRow): string | undefined => {
    if (revision.state === "landed") return undefined;
    const task = taskByNo(reader, revision.task);
    if (workOf(task).rejected) return `Task ${task.id} was rejected meanwhile.`;
    if (task.status !== "done" || revision.state === "superseded")
      return `Task ${task.id} was changed or sent back meanwhile.`;
    return undefined;
  };
  const revision = revisionOf(reader, landing);
  const missing = withIncluded(reader, [revision], landing.target).find(({ no }) => !batch.has(no));
  const lack = missing && `It builds on task ${taskByNo(reader, missing.task).id}, which did not land.`;
  return [revision, ...includedIn(reader, revision)].map(withdrawal).find(Boolean) ?? lack;
}

/** Refuses those of a batch that are no longer wanted, and gives the rest. */
function stillWanted(tx: Tx, batch: LandingRow[]): LandingRow[] {
  const open = batch.map(({ no }) => landingByNo(tx, no)).filter(isOpen);
  const revisions = new Set(open.map(({ revision }) => revision ?? 0));
  return open.filter((landing) => {
    const why = whyWithdrawn(tx, landing, revisions);
    if (why === undefined) return true;
    revisions.delete(landing.revision ?? 0);
    refuse(tx, landing, why);
    return false;
  });
}

function refuse(tx: Tx, { no, target }: LandingRow, why: string): void {
  updateLanding(tx, no, { state: "refused", onto: null, merged: null, detail: `Not landed on ${target}. ${why}` });
}

/** Whether a batch has lost a member since it was read, so that what is being checked is no longer what would land. */
export function hasChanged(reader: Reader, batch: LandingRow[]): boolean {
  const revisions = new Set(batch.map(({ revision }) => revision ?? 0));
  return batch.some((landing) => !isOpen(landingByNo(reader, landing.no)) || whyWithdrawn(reader, landing, revisions));
}

/** Refuses what can be told not to land before any check is run, so that it does not hold up the rest of its batch. */
async function refuseHopeless(shop: Workshop, batch: LandingRow[]): Promise<void> {
  const { ledger, paths } = shop.tasks;
  const [{ repo, target }] = batch as [LandingRow];
  const inTheWayOf = await occupiedIn(repo, target);
  const objection = async (landing: LandingRow): Promise<string | undefined> => {
    const revision = revisionOf(ledger, landing);
    const task = taskByNo(ledger, landing.task);
    const changed = await changedPaths(mirrorOf(paths, repo), ownChangeOf(revision)).catch(() => undefined);
    if (!changed) return "Its work is no longer kept (retention.mirror_age).";
    const occupied =
      revision.state === "landed" ? [] : [...new Set((await Promise.all(changed.map(inTheWayOf))).flat())];
    if (occupied.length > 0)
      return `It would overwrite your uncommitted files: ${someOf(occupied)}. Commit, stash or move them, and land it again.`;
    // Policy may have been tightened since the work was handed in.
    const byHand = new Set(workOf(task).byHand);
    const breaches = await shop.judgePaths(
      task,
      changed.filter(({ path }) => !byHand.has(path)),
    );
    return breaches.find(({ decision }) => decision === "block")?.reason;
  };
  for (const landing of batch) {
    const why = await objection(landing);
    if (why) await ledger.write((tx) => refuse(tx, landing, why));
  }
}

/** Moves the target to the commits that are on record for a batch. Gives up that record if the target is elsewhere. */
async function moveTarget(shop: Workshop, batch: LandingRow[], resumed: boolean): Promise<void> {
  const { ledger, paths } = shop.tasks;
  const [{ repo, target, onto: bottom }] = batch as [LandingRow];
  const mirror = mirrorOf(paths, repo);
  const [onto, commit] = [bottom ?? "", batch.at(-1)?.merged ?? ""];
  const move = { source: repo, branch: target, onto, commit };
  if (resumed) await recoverCheckout(paths, move);
  const arrived =
    (resumed && (await contains(repo, `refs/heads/${target}`, commit))) || (await advanceBranch(paths, move));
  if (arrived) await pinCommit(mirror, repo, commit);
  // Until the checkout's submodules follow, the user's next `git commit -a` would undo the change.
  const follow =
    arrived && (await movesSubmodules(mirror, onto, commit))
      ? " It changes a submodule, so run: git submodule update --init --recursive"
      : "";
  await ledger.write((tx) => {
    for (const landing of batch) {
      if (arrived) markLanded(shop, tx, revisionOf(tx, landing), landing.merged ?? "");
      updateLanding(
        tx,
        landing.no,
        arrived
          ? { state: "landed", detail: `${landing.detail}${follow}` }
          : { onto: null, merged: null, detail: null },
      );
    }
  });
}

function proofOf({ tasks }: Workshop, revision: RevisionRow, isUnchecked: boolean): string {
  if (isExcused(revision)) return "It was accepted with a check that fails.";
  if (verifyOf(tasks, taskByNo(tasks.ledger, revision.task)) === undefined) return "It has no check.";
  return isUnchecked
    ? "The result was not checked, as it holds work that was accepted with a check that fails."
    : "The check passed on the result.";
}

/** What to do about a clash that its task cannot mend: it has landed, or staging would move it back to its own target. */
function insteadOfRepair(reader: Reader, revision: RevisionRow, target: string): string | undefined {
  const task = taskByNo(reader, revision.task);
  if (hasLandedOn(reader, revision, target))
    return `It has landed already. To ask for more: colibri reply ${task.id} "..."`;
  if ((revision.target ?? target) === target || workOf(task).targetGone) return undefined;
  const port = `colibri intake-task --title "..." --repo . --base ${shellWord(target)} --depends-on ${task.id}`;
  return `It stays as it is for ${revision.target}. To have an agent bring it over: ${port}`;
}

/** Checks a batch on top of its target, and records the commits that are to land. The target is not moved yet. */
async function prepare(shop: Workshop, batch: LandingRow[], since: number, signal: AbortSignal): Promise<void> {
  const { ledger, paths } = shop.tasks;
  const [{ repo, target }] = batch as [LandingRow];
  const onto = await tipOf(repo, target);
  if (!onto) throw new ColibriError("INVALID_REPO", `${repo} has no branch named ${target}.`);
  await pinCommit(mirrorOf(paths, repo), repo, onto);
  await pinSubmodules(mirrorOf(paths, repo), repo, onto);
  await pinFiltered(mirrorOf(paths, repo), repo, onto);
  const revisions = batch.map((landing) => revisionOf(ledger, landing));
  const checking = (tx: Tx): void => {
    for (const { no } of batch)
      if (landingByNo(tx, no).state === "queued") updateLanding(tx, no, { state: "checking" });
  };
  const request = { repo, onto, revisions, earlier: lastStack(repo, target), checking, since };
  const { entries, misfits, unchecked } = await prove(shop, { ...request, purpose: "landing" }, signal);
  const quarrels = await quarrelsIn(shop, target, { entries, misfits });
  const added = entries.filter(({ present }) => !present);
  // The target must never name a submodule's commit which the checkout cannot get.
  await pinSubmodules(mirrorOf(paths, repo), repo, added.at(-1)?.commit ?? onto);
  const commits = added.length > 0 ? await writeHistory(shop, repo, onto, added) : [];
  await catchUp(
    shop,
    batch.map(({ task }) => taskByNo(ledger, task)),
  );
  if ((await tipOf(repo, target)) !== onto) return;

  await ledger.write((tx) => {
    if (hasChanged(tx, batch)) return;
    const landingOf = ({ no }: RevisionRow): LandingRow => batch.find(({ revision }) => revision === no) as LandingRow;
    let top = onto;
    for (const [place, entry] of entries.entries()) {
      const { revision, present } = entry;
      top = commits[added.indexOf(entry)] ?? top;
      const proof = proofOf(shop, revision, unchecked.includes(entry));
      const detail = present ? `Its work is on ${target}.` : `Landed on ${target} as ${top.slice(0, 8)}. ${proof}`;
      updateLanding(tx, landingOf(revision).no, { onto, merged: top, detail, place });
    }
    for (const { revision } of misfits) {
      const quarrel = quarrels.find(({ misfit }) => misfit.revision === revision);
      const landing = landingOf(revision);
      const instead = insteadOfRepair(tx, revision, target);
      if (!quarrel) refuse(tx, landing, "It builds on work that did not land.");
      else if (instead) refuse(tx, landing, `${quarrel.detail} ${instead}`);
      else if (!settleQuarrel(shop, tx, quarrel, { name: target, tip: onto, leftAt: top }, "landing"))
        refuse(tx, landing, `${quarrel.detail} It has no agent to go back to.`);
      else
        updateLanding(tx, landing.no, {
          state: "returned",
          detail: `${quarrel.detail} It went back to its agent; land it again once it is done.`,
        });
    }
  });
}

/**
 * Takes a batch one step towards its end. Each step looks at the repository as it is, so one that a crash cut short, or
 * that `signal` did because the batch changed, is simply taken again.
 */
export async function advanceBatch(
  shop: Workshop,
  batch: LandingRow[],
  since: number,
  signal: AbortSignal,
): Promise<void> {
  const { ledger } = shop.tasks;
  const recorded = (): LandingRow[] =>
    batch
      .map(({ no }) => landingByNo(ledger, no))
      .filter((one) => isOpen(one) && one.merged !== null)
      .sort((a, b) => a.place - b.place);
  try {
    if (recorded().length > 0) return await moveTarget(shop, recorded(), true);
    await refuseHopeless(shop, batch);
    const wanted = await ledger.write((tx) => stillWanted(tx, batch));
    if (wanted.length < batch.length) return;
    await prepare(shop, wanted, since, signal);
    if (recorded().length > 0) await moveTarget(shop, recorded(), false);
  } catch (error) {
    if (signal.aborted && error === signal.reason) return;
    if (!hasCode(error, "INVALID_REPO") && !hasCode(error, "UNAVAILABLE")) throw error;
    await ledger.write((tx) => {
      for (const landing of batch) if (isOpen(landingByNo(tx, landing.no))) refuse(tx, landing, error.message);
    });
  }
}

import { git } from "../../../ground/host/git.ts";
import { taskByNo } from "../../tasks/row.ts";
import type { Delta } from "../mirror/applying.ts";
import { applyDelta } from "../mirror/applying.ts";
import { changedPaths } from "../mirror/changes.ts";
import { contains, hasCommit, mergeBase, mirrorOf, pinCommit, withMirror } from "../mirror/mirror.ts";
import { branchTips } from "../mirror/tips.ts";
import { markUnlanded } from "../revisions/decisions.ts";
import { ownChangeOf, revisionByNo, updateRevision } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import type { LandingRow } from "./row.ts";
import { landingByNo, lastMoveBefore, movedTargets, updateLanding } from "./row.ts";

/** By repository and target, its newest landing and its tip when they were last compared. */
const foundOn = new Map<string, string>();

/** Whether all the work of a commit that its target no longer has is gone too, as after a reset but not after a rebase. */
async function isGone({ tasks }: Workshop, landing: LandingRow, tip: string): Promise<boolean> {
  const mirror = mirrorOf(tasks.paths, landing.repo);
  const own = ownChangeOf(revisionByNo(tasks.ledger, landing.revision ?? 0));
  const pathsIn = async (delta: Delta): Promise<Set<string>> =>
    new Set((await changedPaths(mirror, delta)).map(({ path }) => path));
  await pinCommit(mirror, landing.repo, tip);
  const fork = await mergeBase(mirror, landing.merged ?? "", tip);
  if (!fork || !(await hasCommit(mirror, own.to))) return false;
  const trailer = `--grep=^Colibri-Task: ${taskByNo(tasks.ledger, landing.task).id}$`;
  if (await git(mirror, ["rev-list", "--max-count=1", trailer, `${fork}..${tip}`])) return false;
  const { tree, conflicts } = await withMirror(mirror, () => applyDelta(mirror, own, tip));
  const paths = await pathsIn(own);
  if (conflicts.length === 0) return (await pathsIn({ from: tip, to: tree })).size >= paths.size;
  return paths.isDisjointFrom(await pathsIn({ from: fork, to: tip }));
}

/** Goes back through a target's landings to the first whose commit it still has. */
async function review(shop: Workshop, newest: LandingRow, tip: string): Promise<void> {
  const { ledger } = shop.tasks;
  const { repo, target } = newest;
  let landing: LandingRow | undefined = newest;
  for (; landing && !(await contains(repo, tip, landing.merged ?? "")); landing = lastMoveBefore(ledger, landing)) {
    const { no, merged } = landing;
    const gone = await isGone(shop, landing, tip);
    await ledger.write((tx) => {
      const current = landingByNo(tx, no);
      if (current.state !== "landed" || current.merged !== merged) return;
      const revision = revisionByNo(tx, current.revision ?? 0);
      if (gone) {
        updateLanding(tx, no, { state: "refused", detail: `It landed on ${target}, and was taken off it again.` });
        markUnlanded(shop, tx, revision, target);
      } else {
        updateLanding(tx, no, { merged: tip, detail: `Its work is on ${target}.` });
        if (revision.landed_as === merged) updateRevision(tx, revision.no, { landed_as: tip });
      }
    });
  }
}

/** Takes in landings that the user has undone with git. While no target moves, that costs a few `stat` calls. */
export async function noticeUndone(shop: Workshop, repo: string): Promise<void> {
  const { ledger } = shop.tasks;
  // These are read before the tips, so that a landing which ends meanwhile is not looked for on an older tip.
  const newest = movedTargets(ledger, repo).flatMap((target) => lastMoveBefore(ledger, { repo, target }) ?? []);
  const tips = await branchTips(
    repo,
    newest.map(({ target }) => target),
  );
  for (const landing of newest) {
    const [key, tip] = [`${repo}\0${landing.target}`, tips.get(landing.target)];
    if (tip === undefined || foundOn.get(key) === `${landing.no} ${tip}`) continue;
    await review(shop, landing, tip);
    foundOn.set(key, `${landing.no} ${tip}`);
  }
}

import { git } from "../../../ground/host/git.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import { PLAIN_DIFF } from "../../../ground/protocol/diff.ts";
import { taskByNo, taskWithId } from "../../tasks/row.ts";
import { applyDelta } from "../mirror/applying.ts";
import { wasAllNew } from "../mirror/changes.ts";
import { contains, hasCommit, mergeBase, mirrorOf, pinCommit, withMirror } from "../mirror/mirror.ts";
import { revertsOn } from "../mirror/reverts.ts";
import { branchTips } from "../mirror/tips.ts";
import { markUnlanded } from "../revisions/decisions.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { changesIn, ownChangeOf, revisionByNo, updateRevision } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import type { LandingRow } from "./row.ts";
import { landingByNo, lastMoveBefore, movedTargets, movesAmong, updateLanding } from "./row.ts";

const PATCHES = ["log", "--format=", "--patch", "--no-textconv", "--no-color", "--no-show-signature"];

/** By repository and target, its newest landing and its tip when they were last compared. */
const foundOn = new Map<string, string>();

/**
 * Whether some patches have fewer than half of the lines that a revision adds, or that it removes if it adds none.
 * `patches` is the git command that prints them.
 */
async function lacksLines(mirror: string, revision: RevisionRow, patches: string[]): Promise<boolean> {
  const linesOf = async (command: string[]): Promise<string[]> =>
    (await git(mirror, ["--literal-pathspecs", ...command, "--text", "-U0", "--", ...changesIn(revision).paths]))
      .split("\n")
      .filter((line) => /^[+-](?!\+\+ |-- ).*[\p{L}\d]/u.test(line));
  const changed = await linesOf([...PLAIN_DIFF, revision.base, revision.head]);
  const found = new Set(await linesOf(patches));
  const added = changed.filter((line) => line[0] === "+");
  const own = added.length > 0 ? added : changed;
  return own.length === 0 || own.filter((line) => found.has(line)).length < own.length / 2;
}

/** Whether a commit has none of a revision's work. Where the two conflict, `ifUnclear` decides. */
async function lacksWork(
  mirror: string,
  revision: RevisionRow,
  commit: string,
  ifUnclear = (_conflicts: string[]): Promise<boolean> | boolean =>
    lacksLines(mirror, revision, [...PLAIN_DIFF, revision.base, commit]),
): Promise<boolean> {
  const own = ownChangeOf(revision);
  if (!(await hasCommit(mirror, own.to))) return false;
  const { tree, conflicts } = await withMirror(mirror, () => applyDelta(mirror, own, commit));
  if (conflicts.length > 0) return ifUnclear(conflicts);
  return wasAllNew(mirror, own, { from: commit, to: tree });
}

/** Whether all the work of a commit that its target no longer has is gone too, as after a reset but not after a rebase. */
async function isGone({ tasks }: Workshop, landing: LandingRow, tip: string, rewritten: Set<string>): Promise<boolean> {
  const mirror = mirrorOf(tasks.paths, landing.repo);
  const revision = revisionByNo(tasks.ledger, landing.revision ?? 0);
  await pinCommit(mirror, landing.repo, tip);
  const fork = await mergeBase(mirror, landing.merged ?? "", tip);
  if (!fork) return false;
  const trailer = `--grep=^Colibri-Task: ${taskByNo(tasks.ledger, landing.task).id}$`;
  if (await git(mirror, ["rev-list", "--max-count=1", trailer, `${fork}..${tip}`])) return false;
  return lacksWork(
    mirror,
    revision,
    tip,
    (conflicts) =>
      !conflicts.some((path) => rewritten.has(path)) && lacksLines(mirror, revision, [...PATCHES, `${fork}..${tip}`]),
  );
}

function takeOff(shop: Workshop, tx: Tx, { no, target, revision }: LandingRow): void {
  updateLanding(tx, no, { state: "refused", detail: `It landed on ${target}, and was taken off it again.` });
  markUnlanded(shop, tx, revisionByNo(tx, revision ?? 0), target);
}

/** Takes off the landings whose work a revert has removed. Its message says only where to look, and the files decide. */
async function reviewReverts(shop: Workshop, { repo, target }: LandingRow, tip: string): Promise<void> {
  const { ledger, paths } = shop.tasks;
  const mirror = mirrorOf(paths, repo);
  const { standing, named, tasks } = await revertsOn(repo, tip);
  if (standing.length === 0) return;
  const owners = tasks.flatMap((id) => taskWithId(ledger, id)?.no ?? []);
  const suspects = movesAmong(ledger, repo, target, named, owners);
  if (suspects.length > 0) await pinCommit(mirror, repo, tip);
  for (const landing of suspects) {
    const revision = revisionByNo(ledger, landing.revision ?? 0);
    const since = ["--ignore-missing", "--full-history", tip, `^${landing.onto}`, "--", ...changesIn(revision).paths];
    const touching = new Set((await git(repo, ["--literal-pathspecs", "rev-list", ...since])).split("\n"));
    const lacks = (commit: string): Promise<boolean> => lacksWork(mirror, revision, commit);
    for (const revert of standing.filter((commit) => touching.has(commit))) {
      if (!(await lacks(revert)) || (await lacks(`${revert}^`)) || !(await lacks(tip))) continue;
      await ledger.write((tx) => {
        if (landingByNo(tx, landing.no).state === "landed") takeOff(shop, tx, landing);
      });
    }
  }
}

/** Goes back through a target's landings to the first whose commit it still has. */
async function review(shop: Workshop, newest: LandingRow, tip: string): Promise<void> {
  const { ledger } = shop.tasks;
  const { repo, target } = newest;
  // In a file that later work has changed, the lines of earlier work need not be found.
  const rewritten = new Set<string>();
  let landing: LandingRow | undefined = newest;
  for (; landing && !(await contains(repo, tip, landing.merged ?? "")); landing = lastMoveBefore(ledger, landing)) {
    const { no, merged } = landing;
    const gone = await isGone(shop, landing, tip, rewritten);
    if (!gone) for (const path of changesIn(revisionByNo(ledger, landing.revision ?? 0)).paths) rewritten.add(path);
    await ledger.write((tx) => {
      const current = landingByNo(tx, no);
      if (current.state !== "landed" || current.merged !== merged) return;
      if (gone) return takeOff(shop, tx, current);
      const revision = revisionByNo(tx, current.revision ?? 0);
      updateLanding(tx, no, { merged: tip, detail: `Its work is on ${target}.` });
      if (revision.landed_as === merged) updateRevision(tx, revision.no, { landed_as: tip });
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
    await reviewReverts(shop, landing, tip);
    await review(shop, landing, tip);
    foundOn.set(key, `${landing.no} ${tip}`);
  }
}

import { repoConfig } from "../../../ground/config/repo-config.ts";
import { git } from "../../../ground/host/git.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError, hasCode } from "../../../ground/protocol/errors.ts";
import { isClash } from "../../../ground/protocol/obstacles.ts";
import type { NotReady } from "../../../ground/protocol/revision.ts";
import { findTask, requestOf, taskByNo } from "../../tasks/row.ts";
import { updateWork } from "../../tasks/updates.ts";
import { requireEncrypted } from "../filters/cleaning.ts";
import { pinFiltered } from "../filters/showing.ts";
import type { TaskInHand } from "../heads/site.ts";
import { change } from "../heads/site.ts";
import { isBeingLanded } from "../landing/row.ts";
import { landProven, recordMerged } from "../landing/starting.ts";
import { handOver } from "../mirror/handing-over.ts";
import { mirrorOf, pinCommit, withMirror } from "../mirror/mirror.ts";
import { pinSubmodules } from "../mirror/submodules.ts";
import { standingOf, tipOf } from "../mirror/tips.ts";
import { obstaclesTo } from "../revisions/readiness.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { clashOf, openRevisions } from "../revisions/row.ts";
import { someOf } from "../revisions/verdicts.ts";
import type { Workshop } from "../workshop.ts";
import { clearClash, quarrelsIn, settleQuarrel } from "./clashes.ts";
import type { Proof } from "./proving.ts";
import { BrokenTarget, prove } from "./proving.ts";
import { underRepair } from "./repairs.ts";
import type { StagingRow } from "./row.ts";
import { stagingBranch, stagingOf, stagingView, updateStaging } from "./row.ts";
import type { StackEntry } from "./stack.ts";
import { withIncluded } from "./stack.ts";

/** The newest open revisions of a repository that are looked at. It is also the most that one landing takes. */
export const MOST_STAGED = 1000;

/** By repository and target, the last stack, which the next one and any landing mostly share. */
const lastStacks = new Map<string, StackEntry[]>();

export const lastStack = (repo: string, target: string): StackEntry[] | undefined =>
  lastStacks.get(`${repo}\0${target}`);

/** The revisions that would be ready for a target if they clashed with nothing. */
function candidatesFor(reader: Reader, repo: string, target: string): RevisionRow[] {
  const fit = new Set<string>();
  return openRevisions(reader, MOST_STAGED, repo).filter((revision) => {
    const task = taskByNo(reader, revision.task);
    const passes = ({ reason, cause = "" }: NotReady): boolean =>
      isClash(reason) || reason === "landing" || (reason === "held_back" && fit.has(cause));
    if (revision.target !== target || !obstaclesTo(reader, task, revision).every(passes)) return false;
    return fit.add(task.id);
  });
}

/** Moves the staging branch, unless the user has it checked out or has committed to it. Gives why not. */
async function publish(
  shop: Workshop,
  repo: string,
  target: string,
  head: string,
  onto: string,
): Promise<string | undefined> {
  const { ledger, paths } = shop.tasks;
  const branch = stagingBranch(target);
  const mirror = mirrorOf(paths, repo);
  const { tip, checkedOutIn } = await standingOf(repo, branch);
  const { published, head: passed } = stagingOf(ledger, repo, target) ?? {};
  if (tip === head || (tip === "" && head === onto)) return undefined;
  if (checkedOutIn) return `${branch} is checked out, so it has not been moved.`;
  if (tip !== "" && tip !== published && tip !== passed)
    return `${branch} has commits of yours, so it has not been moved. Rename or delete it.`;
  await withMirror(mirror, async () => {
    await requireEncrypted(mirror, repo, { from: onto, to: head });
    await handOver(mirror, repo, head, onto);
  });
  await ledger.write((tx) => updateStaging(tx, repo, target, { published: tip || null, head }));
  await git(repo, ["update-ref", "-m", "colibri: staging", `refs/heads/${branch}`, head, tip]);
  await ledger.write((tx) => updateStaging(tx, repo, target, { published: head }));
  return undefined;
}

/** Acts on a proof, as far as it still holds. A revision is blamed only while all that lay beneath it is still wanted. */
async function conclude(shop: Workshop, repo: string, target: string, onto: string, proof: Proof): Promise<void> {
  const { tasks } = shop;
  const { entries, misfits, unchecked } = proof;
  const quarrels = await quarrelsIn(shop, target, proof);
  const staged = entries.filter(({ present }) => !present);
  const head = staged.at(-1)?.commit ?? onto;
  const left = someOf(unchecked.map(({ revision }) => taskByNo(tasks.ledger, revision.task).id));
  const notes = [
    left && `That check leaves out task ${left}, because of work that was accepted with a check that fails.`,
    await publish(shop, repo, target, head, onto),
  ];
  const detail = notes.filter(Boolean).join(" ") || null;
  if ((await tipOf(repo, target)) !== onto) return shop.reconsider(repo);
  await tasks.ledger.write((tx) => {
    const wanted = new Set(withIncluded(tx, candidatesFor(tx, repo, target), target).map(({ no }) => no));
    const isFree = (revision: RevisionRow): boolean => wanted.has(revision.no) && !isBeingLanded(tx, revision);
    for (const { revision, present, onto: beneath } of entries.filter((entry) => isFree(entry.revision))) {
      if (present && beneath === onto) recordMerged(shop, tx, revision, target, onto);
      if (revision.clash !== null) clearClash(shop, tx, revision);
    }
    const unseen = wanted.difference(new Set([...entries, ...misfits].map(({ revision }) => revision.no)));
    const open = quarrels.length > 0 ? openRevisions(tx, MOST_STAGED, repo) : [];
    const taken = underRepair(
      tasks,
      tx,
      open.filter((revision) => revision.target === target),
      unseen,
    );
    for (const quarrel of quarrels) {
      const holds =
        isFree(quarrel.misfit.revision) && quarrel.misfit.beneath.every(({ revision }) => wanted.has(revision.no));
      if (holds) settleQuarrel(shop, tx, quarrel, { name: target, tip: onto }, "staging", taken);
    }
    const ids = [...new Set(staged.map(({ revision }) => taskByNo(tx, revision.task).id))];
    updateStaging(tx, repo, target, { state: "green", head, tasks: JSON.stringify(ids), detail });
    if (repoConfig(tasks.config.current, repo)?.auto_land)
      landProven(shop, tx, staged.map(({ revision }) => revision).filter(isFree), target);
  });
}

/** Brings a target's staging up to date with the target and with all that is ready for it. */
export async function restage(shop: Workshop, repo: string, target: string, since: number): Promise<void> {
  const { ledger, paths } = shop.tasks;
  const mirror = mirrorOf(paths, repo);
  const say = (update: Partial<StagingRow>): Promise<void> =>
    ledger.write((tx) => updateStaging(tx, repo, target, update));
  const revisions = withIncluded(ledger, candidatesFor(ledger, repo, target), target);
  const before = stagingOf(ledger, repo, target);
  if (revisions.length === 0 && (!before || (before.tasks === "[]" && before.state === "green"))) return;
  try {
    const onto = await tipOf(repo, target);
    if (onto === undefined) throw new ColibriError("INVALID_REPO", `${repo} has no branch named ${target}.`);
    await pinCommit(mirror, repo, onto);
    await pinSubmodules(mirror, repo, onto);
    await pinFiltered(mirror, repo, onto);
    // A clash that was found on this very commit need not be found again.
    const known = (revision: RevisionRow, top: string): object | undefined => {
      const clash = clashOf(revision);
      return clash?.onto === top ? (clash.queued ?? {}) : undefined;
    };
    const checking = (tx: Tx): void => updateStaging(tx, repo, target, { state: "checking" });
    const request = { repo, onto, revisions, earlier: lastStack(repo, target), known, checking, since };
    const proof = await prove(shop, { ...request, purpose: "staging" }, shop.stopped);
    lastStacks.set(`${repo}\0${target}`, proof.entries);
    await conclude(shop, repo, target, onto, proof);
  } catch (error) {
    if (!(error instanceof BrokenTarget || hasCode(error, "INVALID_REPO") || hasCode(error, "UNAVAILABLE")))
      throw error;
    lastStacks.delete(`${repo}\0${target}`);
    await say(
      revisions.length > 0 ? { state: "stuck", detail: error.message } : { state: "green", tasks: "[]", detail: null },
    );
  }
}

/** Puts a task that asked for it after all that is staged for its target now. */
export async function startFromStaging(shop: Workshop, site: TaskInHand): Promise<void> {
  const { task, source, mirror } = site;
  const { target = "" } = requestOf(task);
  const onto = await tipOf(source, target);
  if (onto) await pinCommit(mirror, source, onto);
  await change(shop, site, (tx, current) => {
    const staging = stagingOf(tx, source, target);
    const after = (staging ? stagingView(staging).tasks : []).map((id) => findTask(tx, id).no);
    updateWork(tx, current, { after, onto });
  });
}

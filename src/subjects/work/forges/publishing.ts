import { askGit } from "../../../ground/host/git.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { awaitsOperator, isAcceptable } from "../../../ground/protocol/obstacles.ts";
import type { NotReadyReason } from "../../../ground/protocol/revision.ts";
import { announce } from "../../tasks/move.ts";
import { taskByNo, workOf } from "../../tasks/row.ts";
import { updateWork } from "../../tasks/updates.ts";
import { requireEncrypted } from "../filters/cleaning.ts";
import { authorOf, change } from "../heads/site.ts";
import { committerIn } from "../landing/history.ts";
import { isHeldByPull } from "../landing/plan.ts";
import { insertLanding } from "../landing/row.ts";
import { applyDelta, commitTree } from "../mirror/applying.ts";
import { handOver } from "../mirror/handing-over.ts";
import { contains, keepFor, mergeBase, pinCommit, treeOf, withMirror } from "../mirror/mirror.ts";
import { obstaclesTo } from "../revisions/readiness.ts";
import { withTrailer } from "../revisions/recording.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { includedIn, newestRevision, ownChangeOf, revisionByNo, updateRevision } from "../revisions/row.ts";
import { someOf } from "../revisions/verdicts.ts";
import { withIncluded } from "../staging/stack.ts";
import type { Workshop } from "../workshop.ts";
import type { RemotePull } from "./forge.ts";
import { headName } from "./projects.ts";
import { pushTo, remoteTip } from "./remotes.ts";
import { type PullInHand, requireRound } from "./rounds.ts";
import { openPullOf, type PullRow, updatePull } from "./row.ts";
import { bodyOf, publicMessage, titleOf } from "./wording.ts";

/** Staging's clashes are with work that the forge has not seen, and a task with no check never has a better grade. */
const IRRELEVANT: NotReadyReason[] = ["proposed", "pull_stuck", "clash", "clash_queued", "no_target", "unchecked"];

const stuck = (why: string): ColibriError => new ColibriError("CONFLICT", why);

/** Whether the newest revision may be published now. It throws if that needs the operator. */
function isFit(reader: Reader, { task }: PullInHand, revision: RevisionRow): boolean {
  const { incoming, onto } = workOf(task);
  if (incoming?.length || onto) return false;
  const [why] = obstaclesTo(reader, task, revision).filter(
    (one) => !IRRELEVANT.includes(one.reason) && !isHeldByPull(reader, one),
  );
  if (why && (awaitsOperator(why.reason) || why.reason === "no_changes")) {
    const next = isAcceptable(why.reason) ? ` To publish it: colibri accept ${task.id}` : "";
    const without = why.reason === "held_back" ? ` To go on without rejected work: colibri retry ${task.id}` : "";
    throw stuck(`Revision ${revision.number} is held back. ${why.detail}${next}${without}`);
  }
  return why === undefined;
}

/** The revision whose pull request this one's goes on top of: the one that holds all else that it builds on. */
function revisionBeneath(reader: Reader, { target }: PullRow, revision: RevisionRow): RevisionRow | undefined {
  const beneath = withIncluded(reader, [revision], target).filter(
    ({ no, state }) => no !== revision.no && state !== "landed",
  );
  const top = beneath.pop();
  const held = new Set(top && includedIn(reader, top).map(({ no }) => no));
  const apart = beneath.find(({ no }) => !held.has(no));
  if (!top || !apart) return top;
  const ids = [apart, top].map(({ task }) => taskByNo(reader, task).id).join(" and ");
  throw stuck(
    `It builds on tasks ${ids}, and a pull request has only one base. Propose it once one of them is merged.`,
  );
}

/** Makes what others have pushed part of the task's work, as a new revision. Gives whether there was any. */
async function takeInPushes(
  shop: Workshop,
  proposal: PullInHand,
  revision: RevisionRow,
  tip: string,
  baseTip: string,
): Promise<boolean> {
  const { pull, mirror } = proposal;
  if (tip === pull.tip) return false;
  const arrived = pull.next !== null && (await contains(mirror, tip, pull.next));
  const from = (arrived ? pull.next : pull.tip) ?? (await mergeBase(mirror, tip, revision.head));
  if (!from) throw stuck(`${pull.fork} has a branch ${pull.branch} that is not this task's.`);
  const [before, now] = await Promise.all([from, tip].map((commit) => mergeBase(mirror, commit, baseTip)));
  await withMirror(mirror, () => keepFor(mirror, proposal.task.id, [from, tip]));
  await change(shop, proposal, (tx, task) => {
    updatePull(tx, pull, { tip, next: null });
    if (from === tip) return;
    // Whoever merged the target in, or rebased onto it, has moved the start of the change.
    const onto = now !== before && pull.base === pull.target ? now : undefined;
    updateWork(tx, task, { incoming: [{ from, to: tip, byOperator: true }], onto });
    tx.afterCommit(() => shop.tendSoon(task.no));
  });
  return from !== tip;
}

/** Has the work carried over to the remote's target, where its agent finds the conflicts. */
async function returnConflict(shop: Workshop, proposal: PullInHand, onto: string, cause: string): Promise<void> {
  const { pull, task } = proposal;
  requireRound(shop, proposal, cause);
  await change(shop, proposal, (tx, current) => {
    updatePull(tx, pull, { rounds: pull.rounds + 1 });
    updateWork(tx, current, { onto });
    tx.afterCommit(() => shop.tendSoon(task.no));
  });
}

/**
 * Adds a commit to the branch, so that it is `onto` with the revision's own change and nothing else. The user's own
 * commits beneath the work are therefore never published. It is made in their repository, signed as their config says.
 */
async function pushRevision(
  shop: Workshop,
  proposal: PullInHand,
  revision: RevisionRow,
  at: { tip?: string; onto: string; base: string },
): Promise<void> {
  const { pull, task, source, mirror } = proposal;
  const { tip, onto, base } = at;
  const parents = tip === undefined ? [onto] : (await contains(mirror, tip, onto)) ? [tip] : [tip, onto];
  const isMerge = parents.length > 1 && (revision.no === pull.revision || revision.by === "colibri");
  const message = isMerge ? `Merge branch '${base}' into ${pull.branch}` : publicMessage(task, revision);
  const who = await committerIn(source);
  const commit = await withMirror(mirror, async () => {
    const { tree, conflicts } = await applyDelta(mirror, ownChangeOf(revision), onto);
    if (conflicts.length > 0) throw stuck(`It conflicts with ${base} in: ${someOf(conflicts)}.`);
    if (tip && parents.length === 1 && tree === (await treeOf(mirror, tip))) return tip;
    if (!tip && tree === (await treeOf(mirror, onto)))
      throw stuck(`Its change is on ${pull.remote}'s ${base} already.`);
    const draft = { tree, message: withTrailer(message, task), author: authorOf(task) };
    // A push from before a crash may yet arrive. Another commit in its place would make it pass for someone else's.
    const pending = pull.next && (await askGit(source, ["log", "--max-count=1", "--format=%T %P%n%B", pull.next]));
    if (pull.next && pending?.trim() === `${tree} ${parents.join(" ")}\n${draft.message.trim()}`) return pull.next;
    const carrier = await commitTree(mirror, { ...draft, parents: [onto] });
    await requireEncrypted(mirror, source, { from: onto, to: carrier });
    await handOver(mirror, source, carrier, onto);
    return commitTree(source, { ...draft, ...who, parents });
  });
  if (commit === tip) return;
  await pinCommit(mirror, source, commit);
  await withMirror(mirror, () => keepFor(mirror, task.id, [commit]));
  // Noted first, so that after a crash it cannot pass for someone else's.
  await shop.tasks.ledger.write((tx) => updatePull(tx, pull, { next: commit }));
  await pushTo(proposal, pull.fork, pull.branch, commit);
  await shop.tasks.ledger.write((tx) => updatePull(tx, pull, { tip: commit, next: null }));
}

/** Opens the pull request, or brings its base and body up to date, and records that it holds this revision. */
async function present(
  shop: Workshop,
  proposal: PullInHand,
  revision: RevisionRow,
  beneath: PullRow | undefined,
  draft: boolean,
): Promise<void> {
  const { pull, forge, task, source } = proposal;
  const base = beneath?.branch ?? pull.target;
  const about = { project: forge.url, stackedOn: beneath?.number };
  const title = titleOf(publicMessage(task, revision));
  const remote =
    pull.number === null
      ? await forge.open({
          head: await headName(source, pull),
          base,
          title,
          body: bodyOf(task, revision, about),
          draft,
        })
      : await forge.read(pull.number);
  const body = bodyOf(task, revision, about, remote.body);
  if (body !== remote.body || base !== remote.base)
    await forge.edit(remote.number, { body, ...(base !== remote.base && { base }) });
  await shop.tasks.ledger.write((tx) => {
    updatePull(tx, pull, {
      state: "open",
      asked: null,
      number: remote.number,
      url: remote.url,
      base,
      revision: revision.no,
    });
    const newest = newestRevision(tx, task.no);
    if (newest?.state === "open") updateRevision(tx, newest.no, { state: "proposed", clash: null });
    insertLanding(tx, revisionByNo(tx, revision.no), {
      target: base,
      state: "proposed",
      detail: `Pull request: ${remote.url}`,
    });
    const current = taskByNo(tx, task.no);
    announce(shop.tasks, tx, current, current.status);
  });
}

/**
 * Takes a pull request one step towards holding its task's newest revision, on the right base, with all that others have
 * pushed. Gives whether it does; if not, the task has work to do first. `remote` is absent until it has been opened.
 */
export async function publish(
  shop: Workshop,
  proposal: PullInHand,
  remote: RemotePull | undefined,
  draft = false,
): Promise<boolean> {
  const { ledger } = shop.tasks;
  const { pull, task, mirror } = proposal;
  const revision = newestRevision(ledger, task.no);
  if (!revision || !isFit(ledger, proposal, revision)) return false;
  const under = revisionBeneath(ledger, pull, revision);
  const beneath = under && openPullOf(ledger, under.task);
  if (under && !beneath)
    throw stuck(`It builds on task ${taskByNo(ledger, under.task).id}, which has no pull request.`);
  if (under && beneath?.revision !== under.no) return false;
  if (beneath && beneath.fork !== pull.remote) throw stuck("A pull request cannot be stacked on a branch of a fork.");
  const base = beneath?.branch ?? pull.target;
  const isCurrent = revision.no === pull.revision && base === pull.base;
  if (isCurrent && remote?.head === pull.tip && !remote?.doubtful) return true;

  const baseTip = await remoteTip(proposal, pull.remote, base);
  if (!baseTip) throw stuck(`${pull.remote} has no branch named ${base}. Push it, or name another with --into.`);
  const tip = await remoteTip(proposal, pull.fork, pull.branch);
  if (tip && (await takeInPushes(shop, proposal, revision, tip, baseTip))) return false;

  const conflictsOn = async (onto: string): Promise<string> =>
    someOf((await withMirror(mirror, () => applyDelta(mirror, ownChangeOf(revision), onto))).conflicts);
  const conflicts = await conflictsOn(baseTip);
  const cause = `It conflicts with ${pull.remote}'s ${base} in: ${conflicts}.`;
  if (conflicts && beneath) throw stuck(cause);
  if (conflicts && remote) return returnConflict(shop, proposal, baseTip, cause).then(() => false);
  const started = await mergeBase(mirror, revision.root, baseTip);
  if (!started) throw stuck(`It has no history in common with ${pull.remote}'s ${base}.`);
  if (conflicts && (await conflictsOn(started)))
    throw stuck(`${cause} It changes what you have not pushed: push that first.`);
  if (isCurrent && tip) return true;

  // The base is merged in only when the work has moved on to a newer commit of it.
  const fork = tip && base === pull.base && !beneath && (await mergeBase(mirror, tip, baseTip));
  const stays = fork && (await contains(mirror, fork, started)) && !(await conflictsOn(fork));
  await pushRevision(shop, proposal, revision, { tip, base, onto: stays ? fork : conflicts ? started : baseTip });
  await present(shop, proposal, revision, beneath, draft);
  return true;
}

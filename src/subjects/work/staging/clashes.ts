import type { Tx } from "../../../ground/ledger/ledger.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { leaveMessage } from "../../tasks/messages.ts";
import { announce, requeue } from "../../tasks/move.ts";
import { laneOf, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import { setFailures, updateWork } from "../../tasks/updates.ts";
import type { Trial } from "../checks/running.ts";
import { openLandings } from "../landing/row.ts";
import { applyDelta } from "../mirror/applying.ts";
import { changedPaths } from "../mirror/changes.ts";
import { mirrorOf, pinCommit, withMirror } from "../mirror/mirror.ts";
import { tipOf } from "../mirror/tips.ts";
import type { Clash, RevisionRow } from "../revisions/row.ts";
import { clashOf, includedIn, ownChangeOf, revisionByNo, updateRevision } from "../revisions/row.ts";
import { feedbackOn, someOf } from "../revisions/verdicts.ts";
import type { Workshop } from "../workshop.ts";
import { contestedBy, mustWait } from "./repairs.ts";
import type { Misfit, Stack, StackEntry } from "./stack.ts";
import { stackUp, withIncluded } from "./stack.ts";

/** How often a task is sent back for a clash before the operator is asked. */
const MOST_ROUNDS = 3;

export interface Quarrel {
  misfit: Misfit;
  /** What it must be put after: the work that touches the files in conflict, or all when it fails a check. */
  rivals: RevisionRow[];
  /** For the operator. */
  detail: string;
}

/**
 * The entry with which a conflict begins, unless the target alone has it. Git may name a path that no entry touches, as
 * when one renames a directory to which the misfit adds a file.
 */
function firstInConflict(mirror: string, { revision, beneath }: Misfit): Promise<StackEntry | undefined> {
  const conflictsOn = async (commit: string): Promise<boolean> =>
    (await applyDelta(mirror, ownChangeOf(revision), commit)).conflicts.length > 0;
  return withMirror(mirror, async () => {
    if (!beneath[0] || (await conflictsOn(beneath[0].onto))) return undefined;
    for (const entry of beneath) if (await conflictsOn(entry.commit)) return entry;
    return undefined;
  });
}

/** Of a stack's misfits, those that clash themselves. */
export async function quarrelsIn({ tasks }: Workshop, target: string, { entries, misfits }: Stack): Promise<Quarrel[]> {
  const { ledger, paths } = tasks;
  const added = entries.filter(({ present }) => !present);
  const touched = new Map<StackEntry, Set<string>>();
  for (const entry of misfits.some(({ conflicts }) => conflicts) ? added : []) {
    const changed = await changedPaths(mirrorOf(paths, entry.revision.repo), { from: entry.onto, to: entry.commit });
    touched.set(entry, new Set(changed.map(({ path }) => path)));
  }
  const quarrelOf = async (misfit: Misfit): Promise<Quarrel> => {
    const { beneath, conflicts, check } = misfit;
    const touches = (entry: StackEntry): boolean => conflicts?.some((path) => touched.get(entry)?.has(path)) ?? true;
    const hidden = beneath.some(touches)
      ? undefined
      : await firstInConflict(mirrorOf(paths, misfit.revision.repo), misfit);
    const among = (some: StackEntry[]): RevisionRow[] =>
      some.filter((entry) => entry === hidden || touches(entry)).map(({ revision }) => revision);
    const ids = someOf(among(beneath).map(({ task }) => taskByNo(ledger, task).id));
    const detail = conflicts
      ? `It conflicts with ${ids ? `task ${ids}` : target} in: ${someOf(conflicts)}.`
      : `On top of ${target}${ids && ` and task ${ids}`}, \`${clipEnd(check?.command ?? "", 200)}\` fails with exit code ${check?.exitCode}.`;
    // Of what lies above it, only repairs are likely to be in its way again.
    const above = added.slice(beneath.length).filter(({ revision }) => repaired.has(revision.no));
    return { misfit, rivals: among([...beneath, ...above]), detail };
  };
  const repaired = new Set(
    added.flatMap(({ revision }) => (workOf(taskByNo(ledger, revision.task)).rounds ? revision.no : [])),
  );
  return Promise.all(misfits.filter(({ conflicts, check }) => conflicts ?? check).map(quarrelOf));
}

/**
 * A task is carried over only once all that it is after has come to rest. So of its earlier rivals it keeps only those
 * whose work it holds and has not landed, and nothing that it goes on top of may stay after it.
 */
function putAfter(shop: Workshop, tx: Tx, task: TaskRow, revision: RevisionRow, rivals: RevisionRow[]): void {
  const held = new Set(includedIn(tx, revision).flatMap((one) => (one.state === "landed" ? [] : one.task)));
  const kept = workOf(task).after?.filter((no) => held.has(no)) ?? [];
  updateWork(tx, task, { after: [...new Set([...kept, ...rivals.map((rival) => rival.task)])] });
  for (const no of new Set(rivals.flatMap((rival) => [rival, ...includedIn(tx, rival)]).map((one) => one.task))) {
    const beneath = taskByNo(tx, no);
    const { after } = workOf(beneath);
    if (!after?.includes(task.no)) continue;
    updateWork(tx, beneath, { after: after.filter((other) => other !== task.no) });
    tx.afterCommit(() => shop.tendSoon(no));
  }
}

/**
 * Records a clash, and sends the task back to its agent with the target and its rivals beneath its work. Gives whether
 * it went back. The operator is waiting for a landing, so that is no round of staging's. `taken` is what is being
 * mended, which a task waits for, and adds to when it goes back.
 */
export function settleQuarrel(
  shop: Workshop,
  tx: Tx,
  quarrel: Quarrel,
  target: { name: string; tip: string; leftAt?: string },
  purpose: Trial["purpose"],
  taken = new Set<string>(),
): boolean {
  const { tasks } = shop;
  const { misfit, detail } = quarrel;
  const { revision, onto, conflicts, check } = misfit;
  const task = taskByNo(tx, revision.task);
  const { rounds = 0 } = workOf(task);
  const mayGoBack =
    laneOf(task).by === "agent" && task.kind === "run" && (purpose === "landing" || rounds < MOST_ROUNDS);
  const waits = mayGoBack && purpose === "staging" && mustWait(task, misfit, taken);
  const goesBack = mayGoBack && !waits;
  const clash: Clash = { onto, detail, leftAt: target.leftAt, queued: waits ? { conflicts, check } : undefined };
  if (!goesBack && revision.clash === JSON.stringify(clash)) return false;
  updateRevision(tx, revision.no, { clash: JSON.stringify(clash) });
  if (!goesBack) {
    announce(tasks, tx, task, task.status);
    return false;
  }
  // It cannot go on top of work that holds its own.
  const rivals = quarrel.rivals.filter(
    (rival) => rival.task !== task.no && !includedIn(tx, rival).some(({ no }) => no === revision.no),
  );
  const contested = contestedBy(misfit);
  for (const place of contested) taken.add(place);
  updateWork(tx, task, { onto: target.tip, rounds: rounds + 1, contested });
  putAfter(shop, tx, task, revision, rivals);
  const titles = someOf(rivals.map((rival) => JSON.stringify(taskByNo(tx, rival.task).title)));
  const cause = `Your work clashes with ${target.name} as it is now${titles && `, together with other work that lands before yours: ${titles}`}.`;
  leaveMessage(
    tasks,
    tx,
    task,
    check ? `${cause} Yours passes alone, and fails on top of that.\n\n${feedbackOn(check)}` : cause,
  );
  setFailures(tx, task, 0);
  requeue(tasks, tx, task);
  return true;
}

export function clearClash({ tasks }: Workshop, tx: Tx, revision: RevisionRow): void {
  updateRevision(tx, revision.no, { clash: null });
  const task = taskByNo(tx, revision.task);
  announce(tasks, tx, task, task.status);
}

/** Whether a clash that a landing found is still known to be there: the target has not moved since, or conflicts. */
async function stillClashes(shop: Workshop, revision: RevisionRow, { leftAt }: Clash): Promise<boolean> {
  const { ledger, paths } = shop.tasks;
  const { repo, target } = revision;
  // The target has yet to gain the rivals in a landing that is under way.
  if (target === null || openLandings(ledger).some((landing) => landing.repo === repo)) return true;
  const tip = await tipOf(repo, target);
  if (tip === undefined || tip === leftAt) return true;
  const mirror = mirrorOf(paths, repo);
  await pinCommit(mirror, repo, tip);
  return (await stackUp(shop, mirror, tip, withIncluded(ledger, [revision], target))).misfits.length > 0;
}

/** With staging turned off, no turn will come and no check is run again. What is dismissed is found again on landing. */
export async function dismissClashes(shop: Workshop, open: RevisionRow[]): Promise<void> {
  for (const revision of open) {
    const clash = clashOf(revision);
    if (!clash) continue;
    // One that has gone back to its agent is about to be replaced.
    const isAtRest = taskByNo(shop.tasks.ledger, revision.task).status === "done";
    if (!clash.queued && (!isAtRest || (await stillClashes(shop, revision, clash)))) continue;
    await shop.tasks.ledger.write((tx) => {
      if (revisionByNo(tx, revision.no).clash === revision.clash) clearClash(shop, tx, revision);
    });
  }
}

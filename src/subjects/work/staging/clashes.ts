import type { Tx } from "../../../ground/ledger/ledger.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { leaveMessage } from "../../tasks/messages.ts";
import { announce, requeue } from "../../tasks/move.ts";
import { laneOf, taskByNo, workOf } from "../../tasks/row.ts";
import { setFailures, updateWork } from "../../tasks/updates.ts";
import type { Trial } from "../checks/running.ts";
import { changedPaths } from "../mirror/changes.ts";
import { mirrorOf } from "../mirror/mirror.ts";
import type { Clash, RevisionRow } from "../revisions/row.ts";
import { updateRevision } from "../revisions/row.ts";
import { feedbackOn, someOf } from "../revisions/verdicts.ts";
import type { Workshop } from "../workshop.ts";
import type { Misfit, StackEntry } from "./stack.ts";

/** How often a task is sent back for a clash before the operator is asked. */
const MOST_ROUNDS = 3;

/** The entries that a misfit must be put after: those that touch the files in conflict, or all when it fails a check. */
async function rivalsOf(mirror: string, { beneath, conflicts }: Misfit): Promise<StackEntry[]> {
  if (!conflicts) return beneath;
  const rivals: StackEntry[] = [];
  for (const entry of beneath) {
    const changed = await changedPaths(mirror, { from: entry.onto, to: entry.commit });
    if (changed.some(({ path }) => conflicts.includes(path))) rivals.push(entry);
  }
  return rivals;
}

export interface Quarrel {
  misfit: Misfit;
  rivals: RevisionRow[];
  /** For the operator. */
  detail: string;
}

export async function quarrelOf({ tasks }: Workshop, target: string, misfit: Misfit): Promise<Quarrel> {
  const rivals = (await rivalsOf(mirrorOf(tasks.paths, misfit.revision.repo), misfit)).map(({ revision }) => revision);
  const ids = someOf(rivals.map(({ task }) => taskByNo(tasks.ledger, task).id));
  const { conflicts, check } = misfit;
  const detail = conflicts
    ? `It conflicts with ${ids ? `task ${ids}` : target} in: ${someOf(conflicts)}.`
    : `On top of ${target}${ids && ` and task ${ids}`}, \`${clipEnd(check?.command ?? "", 200)}\` fails with exit code ${check?.exitCode}.`;
  return { misfit, rivals, detail };
}

/**
 * Records a clash, and sends the task back to its agent with the target and its rivals beneath its work. Gives whether
 * it went back. The operator is waiting for a landing, so that is no round of staging's.
 */
export function settleQuarrel(
  shop: Workshop,
  tx: Tx,
  quarrel: Quarrel,
  target: { name: string; tip: string },
  purpose: Trial["purpose"],
): boolean {
  const { tasks } = shop;
  const { misfit, rivals, detail } = quarrel;
  const { revision, onto, check } = misfit;
  const task = taskByNo(tx, revision.task);
  const { rounds = 0, after = [] } = workOf(task);
  const goesBack =
    laneOf(task).by === "agent" && task.kind === "run" && (purpose === "landing" || rounds < MOST_ROUNDS);
  const clash: Clash = { onto, detail };
  if (!goesBack && revision.clash === JSON.stringify(clash)) return false;
  updateRevision(tx, revision.no, { clash: JSON.stringify(clash) });
  if (!goesBack) {
    announce(tasks, tx, task, task.status);
    return false;
  }
  const rivalTasks = rivals.map((rival) => rival.task).filter((no) => no !== task.no);
  updateWork(tx, task, { onto: target.tip, after: [...new Set([...after, ...rivalTasks])], rounds: rounds + 1 });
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

import type { Reader } from "../../../ground/ledger/sql.ts";
import type { Check } from "../../../ground/protocol/task.ts";
import { taskByNo } from "../../tasks/row.ts";
import { authorOf } from "../heads/site.ts";
import { hasLandedOn, wasTakenOff } from "../landing/row.ts";
import { commitTree, gitTime, tryDelta } from "../mirror/applying.ts";
import { hasCommit, pinInMirror, treeOf, withMirror } from "../mirror/mirror.ts";
import { withTrailer } from "../revisions/recording.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { changesIn, closingIn, includedIn, ownChangeOf } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";

/** A revision's own change on top of the target and the entries before it. */
export interface StackEntry {
  revision: RevisionRow;
  /** The commit beneath it. */
  onto: string;
  commit: string;
  tree: string;
  /** Its change was there already, so it has no commit of its own. */
  present: boolean;
}

/** Why a revision was left out of a stack. With neither `conflicts` nor `check`, it builds on one that was. */
export interface Misfit {
  revision: RevisionRow;
  onto: string;
  /** The entries that it may clash with. */
  beneath: StackEntry[];
  conflicts?: string[];
  check?: Check;
}

export interface Stack {
  entries: StackEntry[];
  misfits: Misfit[];
}

export function commitMessageOf(reader: Reader, revision: RevisionRow): string {
  const task = taskByNo(reader, revision.task);
  return withTrailer(revision.message ?? closingIn(revision).message ?? task.title, task);
}

/**
 * Puts each revision's own change on top of a commit, in order, and leaves out those that conflict. `known` may say
 * that one does not fit on the commit that it has come to. The same input gives the same commits, so the entries of an
 * `earlier` stack are used for as far as they agree.
 */
export function stackUp(
  { tasks }: Workshop,
  mirror: string,
  bottom: string,
  revisions: RevisionRow[],
  {
    earlier = [],
    known,
  }: { earlier?: StackEntry[]; known?(revision: RevisionRow, onto: string): Partial<Misfit> | undefined } = {},
): Promise<Stack> {
  const made = new Map(earlier.map((entry) => [`${entry.revision.no} ${entry.revision.message} ${entry.onto}`, entry]));
  return withMirror(mirror, async () => {
    // Retention may have pruned them.
    if (earlier.length > 0 && !(await hasCommit(mirror, earlier.at(-1)?.commit ?? ""))) made.clear();
    const stack: Stack = { entries: [], misfits: [] };
    let top = { commit: bottom, tree: await treeOf(mirror, bottom) };
    const leftOut = new Set<number>();
    for (const revision of revisions) {
      const onto = top.commit;
      const buildsOnMisfit =
        leftOut.size > 0 && includedIn(tasks.ledger, revision).some(({ no, within }) => !within && leftOut.has(no));
      const placed =
        (buildsOnMisfit ? {} : known?.(revision, onto)) ??
        made.get(`${revision.no} ${revision.message} ${onto}`) ??
        (await place(tasks.ledger, mirror, revision, top, revisions));
      if ("commit" in placed) {
        stack.entries.push({ ...placed, revision });
        top = placed;
      } else {
        leftOut.add(revision.no);
        stack.misfits.push({ ...placed, revision, onto, beneath: stack.entries.filter(({ present }) => !present) });
      }
    }
    if (top.commit !== bottom) await pinInMirror(mirror, top.commit);
    return stack;
  });
}

/** Of work that conflicts, only history says that it is there, and a revert leaves it in history. */
export const isThere = (
  reader: Reader,
  revision: RevisionRow,
  tried: { present: boolean; conflicts: string[] },
): boolean => tried.present && !(tried.conflicts.length > 0 && wasTakenOff(reader, revision));

/** Whether a commit has a revision's work along with all that it builds on. It must have the mirror's turn. */
export async function isWhollyOn(
  reader: Reader,
  mirror: string,
  revision: RevisionRow,
  commit: string,
): Promise<boolean> {
  const { root, head } = revision;
  const tried = await tryDelta(mirror, { from: root, to: head }, commit);
  return isThere(reader, revision, tried) && (await treeOf(mirror, root)) !== (await treeOf(mirror, head));
}

/** Whether a revision is there as part of later work that changed its lines, as after a squash of that work's branch. */
async function cameWithLater(
  reader: Reader,
  mirror: string,
  { no }: RevisionRow,
  onto: string,
  all: RevisionRow[],
): Promise<boolean> {
  const holders = all.filter((one) => one.base !== one.root && includedIn(reader, one).some((held) => held.no === no));
  for (const holder of holders) if (await isWhollyOn(reader, mirror, holder, onto)) return true;
  return false;
}

async function place(
  reader: Reader,
  mirror: string,
  revision: RevisionRow,
  top: Pick<StackEntry, "commit" | "tree">,
  all: RevisionRow[],
): Promise<StackEntry | Pick<Misfit, "conflicts">> {
  const onto = top.commit;
  const tried = await tryDelta(mirror, ownChangeOf(revision), onto, top.tree);
  const { tree, conflicts } = tried;
  if (
    isThere(reader, revision, tried) ||
    (conflicts.length > 0 && (await cameWithLater(reader, mirror, revision, onto, all)))
  )
    return { revision, onto, commit: onto, tree: top.tree, present: true };
  if (conflicts.length > 0) return { conflicts };
  const at = gitTime(revision.created_at);
  const author = authorOf(taskByNo(reader, revision.task));
  const commit = await commitTree(mirror, {
    tree,
    parents: [onto],
    message: commitMessageOf(reader, revision),
    author,
    authoredAt: at,
    committedAt: at,
  });
  return { revision, onto, commit, tree, present: false };
}

/** These revisions with all that lies beneath them and is not on the target yet, in an order in which they can land. */
export function withIncluded(reader: Reader, revisions: RevisionRow[], target: string): RevisionRow[] {
  const all = new Map(revisions.map((revision) => [revision.no, revision]));
  for (const { within, ...included } of revisions.flatMap((revision) => includedIn(reader, revision))) {
    if (!within && changesIn(included).files > 0 && !hasLandedOn(reader, included, target))
      all.set(included.no, included);
  }
  return [...all.values()].sort((a, b) => a.no - b.no);
}

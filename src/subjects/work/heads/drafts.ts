import { CHECKPOINT_TRAILER } from "../../../ground/protocol/attempt-spec.ts";
import type { TaskRow, Work } from "../../tasks/row.ts";
import { baseOf, workOf } from "../../tasks/row.ts";
import type { Applied, Delta } from "../mirror/applying.ts";
import { applyDelta, commitTree } from "../mirror/applying.ts";
import { measureChanges } from "../mirror/changes.ts";
import { contains, keepFor, treeOf } from "../mirror/mirror.ts";
import { mergeNarrowly } from "../mirror/narrowing.ts";
import { commitSteps, replay } from "../mirror/replaying.ts";
import { withTrailer } from "../revisions/recording.ts";
import type { TaskInHand } from "./site.ts";
import { authorOf } from "./site.ts";

/** A task's work as git holds it: what is committed, and the files, which may have more. */
export interface WorkDraft {
  committed: string;
  files: string;
  conflicts: string[];
}

export function draftOf(task: TaskRow): WorkDraft {
  const { head = baseOf(task), checkpoint } = workOf(task);
  return { committed: checkpoint?.head ?? head, files: head, conflicts: [] };
}

/** Gives a draft these files, which need a checkpoint unless they are just what is committed. */
export async function withFiles(
  { task, mirror }: TaskInHand,
  draft: Omit<WorkDraft, "files">,
  { tree, conflicts }: Applied,
): Promise<WorkDraft> {
  const { committed } = draft;
  const message = `Unfinished: ${task.title}\n\n${CHECKPOINT_TRAILER}: ${task.id}`;
  const same = tree === (await treeOf(mirror, committed));
  const files = same
    ? committed
    : await commitTree(mirror, { tree, parents: [committed], message, author: authorOf(task) });
  return { committed, files, conflicts: [...new Set([...draft.conflicts, ...conflicts])] };
}

/**
 * Brings a change into a draft. What the agent had not committed stays uncommitted, and so do conflict markers, which
 * therefore never reach history.
 */
export async function bringIn(site: TaskInHand, draft: WorkDraft, delta: Delta, message: string): Promise<WorkDraft> {
  const { task, mirror } = site;
  if (draft.files === delta.from && draft.files === draft.committed)
    return { ...draft, committed: delta.to, files: delta.to };
  const onFiles = await mergeNarrowly(mirror, delta, draft.files, (files) => applyDelta(mirror, delta, files));
  const onCommitted = draft.files === draft.committed ? onFiles : await applyDelta(mirror, delta, draft.committed);
  let { committed } = draft;
  if (onCommitted.conflicts.length === 0 && onCommitted.tree !== (await treeOf(mirror, committed))) {
    const isBuiltOn = (await contains(mirror, committed, delta.from)) && (await contains(mirror, delta.to, delta.from));
    const parents = isBuiltOn ? [committed, delta.to] : [committed];
    committed =
      committed === delta.from && isBuiltOn
        ? delta.to
        : await commitTree(mirror, { tree: onCommitted.tree, parents, message, author: authorOf(task) });
  }
  return withFiles(site, { ...draft, committed }, onFiles);
}

/** Moves the change that a draft makes to `from` on top of another commit. `message` is for when it must be one commit. */
export async function carry(
  site: TaskInHand,
  draft: WorkDraft,
  from: string,
  onto: string,
  message: string,
): Promise<WorkDraft> {
  const { task, mirror } = site;
  const own = { from, to: draft.committed };
  const onFiles = await mergeNarrowly(mirror, { from, to: onto }, draft.files, (to) =>
    applyDelta(mirror, { from, to }, onto),
  );
  const onCommitted = draft.files === draft.committed ? onFiles : await applyDelta(mirror, own, onto);
  let committed = onto;
  if (onCommitted.conflicts.length === 0 && onCommitted.tree !== (await treeOf(mirror, onto))) {
    const whole = { tree: onCommitted.tree, message: withTrailer(message, task), author: authorOf(task) };
    committed = await commitSteps(mirror, onto, (await replay(mirror, own, onto, onCommitted.tree)) ?? [whole]);
  }
  return withFiles(site, { ...draft, committed }, onFiles);
}

/** Commits what is uncommitted, since a checkpoint is never a revision's head. */
export async function committed(site: TaskInHand, draft: WorkDraft, message: string): Promise<WorkDraft> {
  if (draft.files === draft.committed) return draft;
  const { task, mirror } = site;
  const commit = { parents: [draft.committed], message: withTrailer(message, task), author: authorOf(task) };
  const files = await commitTree(mirror, { ...commit, tree: await treeOf(mirror, draft.files) });
  return { ...draft, committed: files, files };
}

/** The fields of a task's work that say what a draft does. The commits are kept from then on. */
export async function stored(site: TaskInHand, draft: WorkDraft, base: string): Promise<Work> {
  const { task, mirror } = site;
  const { committed: head, files, conflicts } = draft;
  await keepFor(mirror, task.id, [base, files]);
  const { checkpoint: earlier, head: saved } = workOf(task);
  const checkpoint = head === files && !earlier ? undefined : { ...earlier, head, index: undefined, conflicts };
  // A task that has only been given its base has no work yet, and so no branch.
  if (files === base && saved === undefined) return {};
  return { head: files, checkpoint, changes: await measureChanges(mirror, base, files) };
}

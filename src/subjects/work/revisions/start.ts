import type { Work } from "../../tasks/row.ts";
import { baseOf, requestOf, rootOf, workOf } from "../../tasks/row.ts";
import type { TaskInHand } from "../heads/site.ts";
import { authorOf } from "../heads/site.ts";
import type { Delta } from "../mirror/applying.ts";
import { applyDelta, commitTree } from "../mirror/applying.ts";
import { contains, keepFor, mergeBase, treeOf, withMirror } from "../mirror/mirror.ts";

/** Puts a change on `base`, unless it conflicts there or `head` has been rid of it. */
async function keptBeneath(site: TaskInHand, delta: Delta, base: string, head: string): Promise<string | undefined> {
  const { task, mirror } = site;
  const { tree, conflicts } = await applyDelta(mirror, delta, base);
  if (conflicts.length > 0) return undefined;
  if (tree === (await treeOf(mirror, base))) return base;
  const again = await applyDelta(mirror, delta, head);
  if (again.conflicts.length === 0 && again.tree !== (await treeOf(mirror, head))) return undefined;
  return commitTree(mirror, { tree, parents: [base], message: "What the work started from", author: authorOf(task) });
}

/**
 * Where the task's own change starts now. Whoever merged the target into the work, or rebased the work onto it, has
 * moved that start. What lay beneath the work stays beneath it: commits that the target has since dropped, and other
 * tasks' work. If the latter conflicted with the target, it was settled in the work, and is from then on within it.
 */
export async function startOf(site: TaskInHand, head: string): Promise<Pick<Work, "root" | "base" | "includes">> {
  const { task, source, mirror } = site;
  const { target } = requestOf(task);
  const { includes } = workOf(task);
  const [root, base] = [rootOf(task), baseOf(task)];
  const fork = target && head !== base && (await mergeBase(source, `refs/heads/${target}`, head));
  if (!fork || fork === base || (await contains(mirror, base, fork))) return { root, base, includes };
  return withMirror(mirror, async () => {
    const dropped = { from: (await mergeBase(mirror, root, fork)) ?? root, to: root };
    const lower = (await keptBeneath(site, dropped, fork, head)) ?? fork;
    const upper = await keptBeneath(site, { from: root, to: base }, lower, head);
    await keepFor(mirror, task.id, [upper ?? lower]);
    const held = upper ? includes : includes?.map(({ revision }) => ({ revision, within: true }));
    return { root: fork, base: upper ?? lower, includes: held };
  });
}

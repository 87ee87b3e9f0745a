import type { Reader } from "../../../ground/ledger/sql.ts";
import type { Include, Work } from "../../tasks/row.ts";
import { baseOf, requestOf, rootOf, workOf } from "../../tasks/row.ts";
import type { TaskInHand } from "../heads/site.ts";
import { authorOf } from "../heads/site.ts";
import { wasTakenOff } from "../landing/row.ts";
import type { Delta } from "../mirror/applying.ts";
import { applyDelta, commitTree } from "../mirror/applying.ts";
import { wasAllNew } from "../mirror/changes.ts";
import { contains, hasCommit, keepFor, mergeBase, treeOf, withMirror } from "../mirror/mirror.ts";
import { revisionByNo } from "./row.ts";

const STARTED_FROM = "What the work started from";

/** Puts a change on `base`, unless it conflicts there or `head` has been rid of it. */
async function keptBeneath(site: TaskInHand, delta: Delta, base: string, head: string): Promise<string | undefined> {
  const { task, mirror } = site;
  const { tree, conflicts } = await applyDelta(mirror, delta, base);
  if (conflicts.length > 0) return undefined;
  if (tree === (await treeOf(mirror, base))) return base;
  const again = await applyDelta(mirror, delta, head);
  if (again.conflicts.length === 0 && again.tree !== (await treeOf(mirror, head))) return undefined;
  return commitTree(mirror, { tree, parents: [base], message: STARTED_FROM, author: authorOf(task) });
}

/**
 * The task's base, less the work that a rewrite of its history has left out altogether. That would otherwise count as
 * the task's own change, which undoes it.
 */
async function baseLeft(
  reader: Reader,
  site: TaskInHand,
  head: string,
): Promise<{ base: string; includes: Include[] }> {
  const { task, mirror } = site;
  let { includes = [] } = workOf(task);
  let base = baseOf(task);
  if (includes.length === 0 || (await contains(mirror, head, base))) return { base, includes };
  return withMirror(mirror, async () => {
    for (const include of includes.filter(({ within }) => !within).reverse()) {
      const { base: from, head: to } = revisionByNo(reader, include.revision);
      if (!(await hasCommit(mirror, to)) || !(await lacksAll(mirror, { from, to }, head))) continue;
      const { tree, conflicts } = await applyDelta(mirror, { from: to, to: from }, base);
      if (conflicts.length > 0) continue;
      base = await commitTree(mirror, { tree, parents: [base], message: STARTED_FROM, author: authorOf(task) });
      includes = includes.filter((other) => other !== include);
    }
    await keepFor(mirror, task.id, [base]);
    return { base, includes };
  });
}

/** Whether a commit has no part of a change, as far as git can tell. */
async function lacksAll(mirror: string, delta: Delta, commit: string): Promise<boolean> {
  const { tree, conflicts } = await applyDelta(mirror, delta, commit);
  if (conflicts.length > 0 || tree === (await treeOf(mirror, commit))) return false;
  return wasAllNew(mirror, delta, { from: commit, to: tree });
}

/**
 * Where the task's own change starts now. Whoever merged the target into the work, or rebased the work onto it, has
 * moved that start. What lay beneath the work stays beneath it: commits that the target has since dropped, and other
 * tasks' work. If the latter conflicted with the target, it was settled in the work, and is from then on within it.
 */
export async function startOf(
  reader: Reader,
  site: TaskInHand,
  head: string,
): Promise<Pick<Work, "root" | "base" | "includes">> {
  const { task, source, mirror } = site;
  const { target } = requestOf(task);
  const root = rootOf(task);
  const { base, includes } = await baseLeft(reader, site, head);
  const fork = target && head !== base && (await mergeBase(source, `refs/heads/${target}`, head));
  if (!fork || fork === base || (await contains(mirror, base, fork))) return { root, base, includes };
  if (wasTakenOff(reader, { task: task.no, head: fork })) return { root, base, includes };
  return withMirror(mirror, async () => {
    const dropped = { from: (await mergeBase(mirror, root, fork)) ?? root, to: root };
    const lower = (await keptBeneath(site, dropped, fork, head)) ?? fork;
    const upper = await keptBeneath(site, { from: root, to: base }, lower, head);
    await keepFor(mirror, task.id, [upper ?? lower]);
    const held = upper ? includes : includes.map(({ revision }) => ({ revision, within: true }));
    return { root: fork, base: upper ?? lower, includes: held };
  });
}

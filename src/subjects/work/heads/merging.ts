import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Include, Incoming, Work } from "../../tasks/row.ts";
import { baseOf, requestOf, rootOf, taskByNo, workOf } from "../../tasks/row.ts";
import { hasLandedOn, wasTakenOff } from "../landing/row.ts";
import { addedMarkers } from "../mirror/changes.ts";
import { contains, hasCommit, mergeBase, withMirror } from "../mirror/mirror.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { earlierMessage, includedIn, newestRevision, ownChangeOf, revisionByNo } from "../revisions/row.ts";
import { someOf } from "../revisions/verdicts.ts";
import { isSubtaskOf, wantedIncludes } from "./basis.ts";
import type { WorkDraft } from "./drafts.ts";
import { bringIn, carry, committed, draftOf, stored } from "./drafts.ts";
import type { TaskInHand } from "./site.ts";

/** What bringing a task up to date came to. */
interface Merged {
  draft: WorkDraft;
  root: string;
  base: string;
  includes: Include[];
  /** For the agent: what has changed under it. */
  news: string[];
}

/** For a commit that holds the task's own work. */
const messageOf = (reader: Reader, { task }: TaskInHand): string =>
  workOf(task).handIn?.message ?? earlierMessage(newestRevision(reader, task.no)) ?? task.title;

async function takeIncoming(reader: Reader, site: TaskInHand, merged: Merged, incoming: Incoming): Promise<void> {
  const { mirror } = site;
  if ("subtask" in incoming) {
    const revision = newestRevision(reader, incoming.subtask);
    if (!revision) return;
    const earlier = merged.includes
      .map((one) => revisionByNo(reader, one.revision))
      .findLast(({ task }) => task === revision.task);
    const delta = { from: earlier?.head ?? revision.base, to: revision.head };
    merged.draft = await bringIn(site, merged.draft, delta, `Merge: ${taskByNo(reader, revision.task).title}`);
    const held = [...includedIn(reader, revision), revision].map(({ no }) => ({ revision: no, within: true }));
    merged.includes = [
      ...merged.includes.filter(
        (one) => one.revision !== earlier?.no && !held.some((own) => own.revision === one.revision),
      ),
      ...held,
    ];
    return;
  }
  const { to, byOperator, from = await mergeBase(mirror, merged.draft.files, to) } = incoming;
  if (from === undefined || from === to) return;
  merged.draft = await bringIn(
    site,
    merged.draft,
    { from, to },
    byOperator ? "Merge the commits made by hand" : "Bring in other work",
  );
  if (byOperator)
    merged.news.push(
      "The operator has committed to your branch. Those changes are in your workspace: keep them, and build on them.",
    );
}

/** The newest of the user's commits that any of this work stands on. It never leaves the line of the task's own. */
async function newestRoot({ task, mirror }: TaskInHand, revisions: RevisionRow[]): Promise<string> {
  let root = workOf(task).onto ?? rootOf(task);
  for (const candidate of new Set(revisions.map((revision) => revision.landed_as ?? revision.root))) {
    if (candidate !== root && (await contains(mirror, candidate, root))) root = candidate;
  }
  return root;
}

/** Builds the base that the task should have, and moves its own change on top of that. */
async function carryOver(reader: Reader, site: TaskInHand, merged: Merged): Promise<void> {
  const { task, mirror } = site;
  const held = new Map(merged.includes.map(({ revision, within }) => [revision, within]));
  const subtasks = merged.includes.filter(({ revision }) => isSubtaskOf(reader, revisionByNo(reader, revision), task));
  const others = wantedIncludes(reader, task).filter(
    ({ revision }) => !isSubtaskOf(reader, revisionByNo(reader, revision), task),
  );
  const includes = others.map(({ revision, within }) => ({ revision, within: within || held.get(revision) }));
  const beneath = includes.filter(({ within }) => !within).map(({ revision }) => revisionByNo(reader, revision));
  const root = await newestRoot(site, beneath);
  let base = root;
  const clashing: RevisionRow[] = [];
  const { target } = requestOf(task);
  const isOnTarget = (revision: RevisionRow): boolean =>
    target === undefined ? revision.state === "landed" : hasLandedOn(reader, revision, target);
  for (const revision of beneath) {
    if (!(await hasCommit(mirror, revision.head)) && revision.state === "landed") continue;
    const isOff = revision.landed_as === null && wasTakenOff(reader, revision);
    if (!isOff && (await contains(mirror, base, revision.landed_as ?? revision.head))) continue;
    const draft = { committed: base, files: base, conflicts: [] };
    const next = await bringIn(site, draft, ownChangeOf(revision), `Merge: ${taskByNo(reader, revision.task).title}`);
    if (next.conflicts.length === 0) base = next.committed;
    else if (!isOnTarget(revision)) clashing.push(revision);
  }
  let draft = await carry(site, merged.draft, merged.base, base, messageOf(reader, site));
  // Work that does not go on the base is left for the agent to settle, and so becomes part of its own change.
  for (const revision of clashing) draft = await bringIn(site, draft, ownChangeOf(revision), "Bring in other work");
  for (const include of includes) include.within ||= clashing.some(({ no }) => no === include.revision) || undefined;

  const named = (list: number[]): string =>
    someOf([...new Set(list.map((no) => JSON.stringify(taskByNo(reader, revisionByNo(reader, no).task).title)))]);
  const tasksOf = new Set([...includes, ...subtasks].map(({ revision }) => revisionByNo(reader, revision).task));
  const gone = [...held.keys()].filter((no) => !tasksOf.has(revisionByNo(reader, no).task));
  const fresh = includes.map(({ revision }) => revision).filter((no) => !held.has(no));
  if (task.attempts > 0) {
    const changes = [
      fresh.length > 0 && `It has the newest work of: ${named(fresh)}.`,
      gone.length > 0 && `It no longer has the work of: ${named(gone)}, which is not wanted.`,
    ];
    merged.news.push(["Your change has been moved onto a new base.", ...changes].filter(Boolean).join(" "));
  }
  Object.assign(merged, { draft, root, base, includes: [...includes, ...subtasks] });
}

/** Git leaves no markers in a binary file, or in one that only one side still has. */
async function aboutConflicts(
  { task, mirror }: TaskInHand,
  { committed, files, conflicts }: WorkDraft,
): Promise<string[]> {
  if (conflicts.length === 0) return [];
  const withMarkers = new Set(await addedMarkers(mirror, { from: committed, to: files }));
  const { marked, unmarked } = Object.groupBy(conflicts, (path) => (withMarkers.has(path) ? "marked" : "unmarked"));
  return [
    marked &&
      `That left conflict markers in: ${someOf(marked)}. Resolve them first, keeping the intent of both sides. Nothing is committed with them.`,
    unmarked &&
      `These conflict but have no markers, as they are binary or one side deleted or moved them: ${someOf(unmarked)}. Each has only one side's version, which may not be yours. Make each hold what both sides meant. Before this, your files were those of commit ${draftOf(task).files}.`,
  ].filter((text) => text !== undefined);
}

/** Merges in all that is owed to a task's work, in the mirror. It changes nothing in the ledger. */
export async function mergeOwed(
  reader: Reader,
  site: TaskInHand,
  incoming: Incoming[],
  carrying: boolean,
): Promise<Merged & { work: Work }> {
  const { task, mirror } = site;
  const { includes = [], handIn } = workOf(task);
  const merged: Merged = { draft: draftOf(task), root: rootOf(task), base: baseOf(task), includes, news: [] };
  return withMirror(mirror, async () => {
    if (!(await hasCommit(mirror, merged.draft.files))) {
      throw new ColibriError("NOT_FOUND", "Its work is no longer kept (retention.mirror_age). Submit the task anew.");
    }
    for (const one of incoming) await takeIncoming(reader, site, merged, one);
    if (carrying) await carryOver(reader, site, merged);
    merged.news.push(...(await aboutConflicts(site, merged.draft)));
    const isFinal = handIn && merged.draft.conflicts.length === 0;
    if (isFinal) merged.draft = await committed(site, merged.draft, messageOf(reader, site));
    const work = await stored(site, merged.draft, merged.base);
    const { root, base } = merged;
    return {
      ...merged,
      work: { ...work, ...(isFinal && { checkpoint: undefined }), root, base, includes: merged.includes },
    };
  });
}

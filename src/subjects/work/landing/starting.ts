import type { Change, Tx } from "../../../ground/ledger/ledger.ts";
import type { Caller } from "../../../ground/protocol/caller.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Landing } from "../../../ground/protocol/methods/work.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import { findTask, taskByNo, workOf } from "../../tasks/row.ts";
import { accept, markLanded } from "../revisions/decisions.ts";
import { vetMessage } from "../revisions/hooks.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { newestRevision, revisionByNo } from "../revisions/row.ts";
import { withIncluded } from "../staging/stack.ts";
import type { Workshop } from "../workshop.ts";
import type { Selection, TakenRevision } from "./plan.ts";
import { planLanding, settledTasks } from "./plan.ts";
import { insertLanding, landingView, lastLanding, nextBatch, openLandingsOf } from "./row.ts";

/** Records that a revision's work was found on its target, where someone put it by hand. */
export function recordMerged(shop: Workshop, tx: Tx, revision: RevisionRow, target: string, tip: string): void {
  markLanded(shop, tx, revision, tip);
  insertLanding(tx, revision, { target, state: "landed", onto: tip, merged: tip, detail: `Its work is on ${target}.` });
}

/** Queues revisions as one batch for each target. One that is on its way there already is not queued twice. */
export function queueLandings(
  shop: Workshop,
  tx: Tx,
  choices: Pick<TakenRevision, "revision" | "target">[],
): Landing[] {
  const batches = new Map<string, number>();
  return choices.map(({ revision, target }) => {
    tx.afterCommit(() => shop.reconsider(revision.repo));
    const open = openLandingsOf(tx, revision).find((landing) => landing.target === target);
    if (open) return landingView(tx, open);
    const batch = batches.getOrInsertComputed(`${revision.repo}\0${target}`, () => nextBatch(tx));
    return insertLanding(tx, revision, { batch, target, state: "queued" });
  });
}

/**
 * For a repository that lands proven work by itself. A refused landing is left to the operator, and so is a choice that
 * is disputed or an assistant's.
 */
export function landProven(shop: Workshop, tx: Tx, staged: RevisionRow[], target: string): void {
  const isProven = (revision: RevisionRow): boolean => {
    const { choice } = workOf(taskByNo(tx, revision.task));
    return revision.grade === "proven" && !lastLanding(tx, revision) && !choice?.disputed && choice?.by !== "assistant";
  };
  const proven = staged.filter((revision) => withIncluded(tx, [revision], target).every(isProven));
  queueLandings(
    shop,
    tx,
    proven.map((revision) => ({ revision, target })),
  );
}

function requireAsShown({ choices }: Selection, shown: Record<string, number>): void {
  const unseen = choices.find(
    ({ task, revision }) => revision.state !== "landed" && shown[task.id] !== revision.number,
  );
  if (!unseen) return;
  const { id } = unseen.task;
  const cause =
    id in shown
      ? `Task ${id} has a new revision since it was shown`
      : `It would also take task ${id}, which was not shown`;
  throw new ColibriError("CONFLICT", `Nothing was landed. ${cause}. Look again, and then land.`);
}

/** A revision stays the same when a reviewer objects to it, but landing it then means more than it did. */
function requireNoNewObstacle({ choices }: Selection, overrules: Record<string, string[]>): void {
  for (const { task, accepts } of choices) {
    const unseen = accepts.find(({ reason }) => !overrules[task.id]?.includes(reason));
    if (!unseen) continue;
    const cause = `Task ${task.id} is no longer as it was shown. ${unseen.detail}`;
    throw new ColibriError("CONFLICT", `Nothing was landed. ${cause} Look again, and then land.`);
  }
}

/** Settles what a landing takes. `decide` accepts what naming a task overrules, and gives the landings that it refuses. */
export async function chooseLandings(
  shop: Workshop,
  params: ParsedParams<"landing.start"> & { pr?: boolean },
  caller: Caller,
): Promise<{ choices: TakenRevision[]; decide: Change<Landing[]> }> {
  const { ledger } = shop.tasks;
  const { ids, into, each = false, shown, overrules, message } = params;
  if (message !== undefined && ids.length > 1)
    throw new ColibriError("INVALID_PARAMS", "message: is for one task at a time.");
  const rows = await settledTasks(
    shop,
    ids.map((id) => findTask(ledger, id)),
    !each,
    caller.signal,
  );
  const plan = await planLanding(shop, rows, params, !each);
  const [objection] = plan.leftOut;
  if (objection && !each)
    throw new ColibriError("CONFLICT", `Task ${objection.task.id} cannot be landed. ${objection.why.detail}`);
  if (shown) requireAsShown(plan, shown);
  if (overrules) requireNoNewObstacle(plan, overrules);
  const messages = new Map<number, string | undefined>();
  for (const { task, revision, includedBy } of plan.choices) {
    const given = includedBy === undefined ? message : undefined;
    if (revision.state !== "landed" && (given || !each))
      messages.set(revision.no, await vetMessage(shop, task, given, caller.signal));
  }
  const decide = (tx: Tx): Landing[] => {
    for (const { task, revision, accepts } of plan.choices) {
      const own = messages.get(revision.no);
      const current = taskByNo(tx, task.no);
      // One that was rejected or sent back in the last moment is refused when its turn comes.
      if (
        current.status !== "done" ||
        workOf(current).rejected?.at !== workOf(task).rejected?.at ||
        revisionByNo(tx, revision.no).state === "landed"
      )
        continue;
      if (accepts.length > 0 || own)
        accept(shop, tx, current, { id: task.id, revision: revision.number, message: own, by: caller.name });
    }
    return plan.leftOut.flatMap(({ task, why }) => {
      const revision = newestRevision(tx, task.no);
      if (!revision) throw new ColibriError("CONFLICT", `Task ${task.id} cannot be landed. ${why.detail}`);
      const last = why.reason === "landed" && lastLanding(tx, revision);
      return last
        ? landingView(tx, last)
        : insertLanding(tx, revision, { target: into ?? revision.target ?? "", state: "refused", detail: why.detail });
    });
  };
  return { choices: plan.choices, decide };
}

export async function prepareLanding(
  shop: Workshop,
  params: ParsedParams<"landing.start">,
  caller: Caller,
): Promise<Change<Result<"landing.start">>> {
  const { choices, decide } = await chooseLandings(shop, params, caller);
  return (tx) => {
    const refused = decide(tx);
    return { landings: [...queueLandings(shop, tx, choices), ...refused] };
  };
}

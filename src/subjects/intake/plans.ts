import type { Change } from "../../ground/ledger/ledger.ts";
import { inOrder } from "../../ground/plans/order.ts";
import { passedOver } from "../../ground/plans/written.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import type { Plan } from "../../ground/protocol/task.ts";
import { taskWithId } from "../tasks/row.ts";
import { type Draft, submit, taskWithKey } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { type PinnedBase, pinBase } from "../work/mirror/pin.ts";
import { intakeDraft, requireScopeFor } from "./drafts.ts";
import { type Listed, listKeys, moveWaiters } from "./repeats.ts";

type Entry = Plan["tasks"][number];

/** A name that is not in the plan must be a whole id, since a misspelt name could pass for some task's prefix. */
function outsideDependency(tasks: Tasks, entry: Entry, name: string): string {
  if (taskWithId(tasks.ledger, name)) return name;
  throw new ColibriError(
    "NOT_FOUND",
    `"${entry.title}" depends on ${name}, which is neither a name in the plan nor a task's id.`,
  );
}

export async function preparePlan(tasks: Tasks, plan: Plan, caller: Caller): Promise<Change<Result<"task.plan">>> {
  // Every task on one repository starts from the same commit.
  const pinned = new Map<string, Promise<PinnedBase>>();
  const pinOnce: typeof pinBase = (ground, repo, revision, target) =>
    pinned.getOrInsertComputed(JSON.stringify([repo, revision, target]), () => pinBase(ground, repo, revision, target));

  const keyOf = plan.once ? listKeys(tasks.ledger) : undefined;
  const drafts = new Map<Entry, Draft>();
  const listed = new Map<Entry, Listed>();
  for (const entry of inOrder(plan.tasks)) {
    const { name: _, ...intake } = entry;
    requireScopeFor(intake, caller);
    if (keyOf && intake.key === undefined) {
      const { repo, base, target } = intake;
      listed.set(entry, keyOf(intake, repo === undefined ? undefined : await pinOnce(tasks, repo, base, target)));
    }
    drafts.set(entry, await intakeDraft(tasks, { ...intake, key: intake.key ?? listed.get(entry)?.key }, pinOnce));
  }
  return (tx) => {
    const repeats = [...drafts.values()].flatMap(({ key, title }) => (taskWithKey(tx, key) ? [title] : []));
    const ids = new Map<string | undefined, string>();
    const submitted = [...drafts].map(([entry, draft]) => {
      const dependsOn = entry.dependsOn?.map((name) => ids.get(name) ?? outsideDependency(tasks, entry, name));
      const replaces = taskWithKey(tx, draft.key) ? undefined : listed.get(entry)?.replaces;
      const result = submit(tasks, tx, { ...draft, dependsOn });
      if (replaces) moveWaiters(tasks, tx, replaces, result.task.id);
      ids.set(entry.name, result.task.id);
      return result;
    });
    const warnings = new Set(submitted.flatMap((result) => result.warnings ?? []));
    return {
      tasks: submitted.map(({ task }) => task),
      repeats: repeats.length,
      warnings: [...warnings, ...passedOver(repeats, "submitted before")],
    };
  };
}

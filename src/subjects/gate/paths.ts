import type { Reader } from "../../ground/ledger/sql.ts";
import type { Effect } from "../../ground/protocol/effect.ts";
import type { Need } from "../../ground/protocol/methods/gate.ts";
import type { TaskRow } from "../tasks/row.ts";
import type { Breach, ChangedPath } from "../work/workshop.ts";
import type { ApprovalRow } from "./approvals.ts";
import { needsOf } from "./approvals.ts";
import { describeEffect } from "./floor/policy.ts";
import type { Gate } from "./gate.ts";
import { isGranted } from "./grants.ts";
import { identityOf, SANDBOXED } from "./question.ts";

/**
 * Holds the operator's path rules on a diff, whatever program did the writing. Each path is judged as if the agent had
 * written or deleted it with a tool of its own. What the task has a grant for, or had approved, passes.
 */
export async function judgePaths({ floor, tasks }: Gate, task: TaskRow, changed: ChangedPath[]): Promise<Breach[]> {
  // The built-in rules allow every change in a workspace.
  if (floor.files.length === 0) return [];
  const identity = identityOf(tasks, task);
  const holder = { task: task.id, repo: identity.repo ?? null };
  const effects = changed.map(({ path, deleted }): Effect => {
    const [kind, target] = [deleted ? "delete" : "write", `${SANDBOXED.workspace}/${path}`] as const;
    return { kind, target, place: "workspace", program: "", key: `${kind}:${target}` };
  });
  const judged = (await floor.policy()).judgeEffects(effects, { tool: "diff", disposable: true, identity }).effects;
  const approved = new Set(approvedNeeds(tasks.ledger, task.id).map(({ key }) => key));
  return judged.flatMap((effect, index) => {
    const { decision, key } = effect;
    const text = describeEffect({ ...effect, target: changed[index]?.path ?? "" });
    const granted = (): boolean =>
      approved.has(key) || isGranted(tasks.ledger, { key, text }, holder, tasks.clock.now());
    if (decision === "allow" || (decision === "require_grant" && granted())) return [];
    const reason = `${text} ${decision === "block" ? "is blocked" : "needs a grant"} by rule ${effect.rule}. ${effect.reason}`;
    return { path: changed[index]?.path ?? "", decision, reason };
  });
}

function approvedNeeds(reader: Reader, task: string): Need[] {
  return reader
    .all<ApprovalRow>("SELECT * FROM approvals WHERE task = ? AND state IN ('approved', 'used')", task)
    .flatMap(needsOf);
}

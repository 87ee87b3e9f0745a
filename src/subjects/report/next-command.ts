import { shellWord } from "../../ground/host/shell-quoting.ts";
import type { Reason } from "../../ground/protocol/reasons.ts";
import { passesByItself } from "../../ground/protocol/reasons.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { shortfallOf } from "../../ground/protocol/wording.ts";
import type { Cost } from "../cost/cost.ts";
import { capsHolding } from "../cost/limits.ts";
import { openApprovals } from "../gate/approvals.ts";
import { laneOf, type TaskRow, workOf } from "../tasks/row.ts";
import { ANSWERED_BY_REPLY } from "../tasks/steering.ts";

/** Failures that lie in the work, which another try without guidance would repeat. */
const NEEDS_GUIDANCE = new Set<Reason | undefined>(["verify_failed", "hook_failed", "merge_conflict"]);

/** Failures that another try would repeat until something is mended, which the doctor names. */
const MACHINE_FAULTS = new Set<Reason | undefined>(["spawn_failed", "no_key", "no_sandbox"]);

/** A task's own cap is raised by command. `colibri cost` shows the others. */
function budgetCommand(cost: Cost, row: TaskRow): string {
  const [cap] = capsHolding(cost, row);
  return cap?.account.kind === "family"
    ? `colibri set-budget ${cap.account.name} --${cap.unit} AMOUNT`
    : "colibri cost";
}

export function needsOperator({ status, reason }: Task): boolean {
  return status === "waiting" && !passesByItself(reason);
}

/** `mend` is the command that asks for the work to be changed. */
function afterDone(task: Task, mend: string): string | undefined {
  const { id, notReady } = task;
  if (task.plans && !shortfallOf(task)) return `colibri plan --task ${id}`;
  if (task.ready) return `colibri land ${id}`;
  switch (notReady?.reason ?? shortfallOf(task)) {
    case "rejected":
    case "landed":
    case "landing":
    case "proposed":
    case "out_of_date":
    case "clash_queued":
      return undefined;
    case "partial":
    case "blocked":
    case "clash":
    case "forbidden":
      return mend;
    case "no_target":
      return `colibri land ${id} --into BRANCH`;
    case "held_back":
      return `colibri show ${notReady?.cause}`;
    case "check_wrong":
    case "needs_grant":
    case "unproven":
    case "unchecked":
      return `colibri accept ${id}`;
    case "unreviewed":
      return `colibri review ${id}`;
    case "disputed":
    case "altered":
    case "pull_stuck":
      return `colibri show ${id}`;
    default:
      return `colibri ${task.changes?.files ? "diff" : "logs"} ${id}`;
  }
}

/** The one command that takes a task further. */
export function nextCommand(cost: Cost, row: TaskRow, task: Task): string | undefined {
  const hasAgent = laneOf(row).by === "agent";
  const { id, status, reason } = task;
  const reply = `colibri reply ${id} "..."`;
  if (workOf(row).rejected) return undefined;
  if (status === "done")
    return task.kind === "board" ? undefined : afterDone(task, hasAgent ? reply : `colibri reject ${id}`);
  if (
    reason === "verify_failed" &&
    (task.revision?.outcome === "check_wrong" ||
      (task.revision?.evidence?.onlyInherited && task.revision.evidence.inherited))
  )
    return `colibri diff ${id}`;
  if (status === "failed") {
    if (reason === "save_failed" || reason === "blocked" || reason === "ungated") return `colibri show ${id}`;
    // Of such work the hooks see only the message, which no agent wrote.
    if (reason === "hook_failed" && (task.kind === "session" || task.revision?.by === "operator"))
      return `colibri accept ${id} -m MESSAGE`;
    if (reason === "exit_code") return `colibri logs ${id}`;
    if (task.repo && reason === "setup_failed")
      return `colibri doctor --repo ${shellWord(task.repo)} && colibri retry ${id}`;
    if (hasAgent && MACHINE_FAULTS.has(reason)) return `colibri doctor && colibri retry ${id}`;
    return hasAgent && NEEDS_GUIDANCE.has(reason) ? reply : `colibri retry ${id}`;
  }
  if (!needsOperator(task)) return undefined;
  if (reason === "approval") return `colibri approvals ${openApprovals(cost.tasks.ledger, id)[0]?.id ?? ""}`.trim();
  if (reason === "budget") return budgetCommand(cost, row);
  return hasAgent && reason && ANSWERED_BY_REPLY.has(reason) ? reply : `colibri retry ${id}`;
}

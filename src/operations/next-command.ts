import { PASSING_WAITS } from "../panes/lifecycle.ts";
import type { Task } from "../protocol/task.ts";
import { ANSWERED_BY_REPLY } from "../tasks/steering.ts";

/** Failures that lie in the work, which another try without guidance would repeat. */
const NEEDS_GUIDANCE = new Set(["verify_failed", "merge_conflict"]);

/** A task's own cap is raised by command, and its detail says how. The other caps are in the config. */
const BUDGET_FIX = /colibri set-budget \w+ --\w+ AMOUNT/;

export function needsOperator({ status, reason = "" }: Task): boolean {
  return status === "waiting" && !PASSING_WAITS.has(reason);
}

/** The one command that takes a task further. `hasAgent` is whether a reply would reach anyone. */
export function nextCommand(task: Task, hasAgent: boolean): string | undefined {
  const { id, status, reason = "" } = task;
  const reply = `colibri reply ${id} "..."`;
  if (status === "done") {
    if (task.changes?.files) return `colibri land ${id}`;
    return task.kind === "board" ? undefined : `colibri logs ${id}`;
  }
  if (status === "failed") {
    if (reason === "save_failed" || reason === "blocked") return `colibri show ${id}`;
    if (reason === "exit_code") return `colibri logs ${id}`;
    return hasAgent && NEEDS_GUIDANCE.has(reason) ? reply : `colibri retry ${id}`;
  }
  if (!needsOperator(task)) return undefined;
  if (reason === "approval") return "colibri approvals";
  if (reason === "budget") return BUDGET_FIX.exec(task.detail ?? "")?.[0] ?? "colibri cost";
  return hasAgent && ANSWERED_BY_REPLY.has(reason) ? reply : `colibri retry ${id}`;
}

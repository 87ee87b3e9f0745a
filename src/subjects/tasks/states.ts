import type { Reason } from "../../ground/protocol/reasons.ts";
import type { TaskStatus } from "../../ground/protocol/task.ts";

/** Why a task is not running: a stable code, and the same in words with the next step. */
export interface Why {
  reason: Reason;
  detail: string;
}

/** A status with the fields that exist in it. */
export type State =
  | { status: "queued" | "done" | "cancelled"; reason?: Reason; detail?: string }
  /** `dueAt` is the end of an outside worker's lease. */
  | { status: "claimed" | "started"; detail?: string; dueAt?: number }
  /** `dueAt` is when it is queued again by itself. */
  | ({ status: "waiting"; dueAt?: number } & Why)
  | ({ status: "failed" } & Why);

const NEXT: Record<TaskStatus, readonly TaskStatus[]> = {
  queued: ["claimed", "started", "waiting", "done", "failed", "cancelled"],
  claimed: ["claimed", "started", "queued", "waiting", "done", "failed", "cancelled"],
  started: ["started", "queued", "waiting", "done", "failed", "cancelled"],
  waiting: ["waiting", "queued", "started", "done", "failed", "cancelled"],
  // A commit by hand starts a check, and the operator may accept a revision whatever became of its task,
  // and take that back.
  done: ["queued", "waiting", "started", "failed", "cancelled"],
  failed: ["queued", "waiting", "started", "done"],
  cancelled: ["queued", "waiting", "started", "done"],
};

export function mayMove(from: TaskStatus, to: TaskStatus): boolean {
  return NEXT[from].includes(to);
}

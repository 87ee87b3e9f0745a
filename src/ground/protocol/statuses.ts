export const TASK_STATUSES = ["queued", "claimed", "started", "waiting", "done", "failed", "cancelled"] as const;

/** Whether a task has come to rest: nothing moves it on but a retry or a reply. */
export function isFinished(status: (typeof TASK_STATUSES)[number]): boolean {
  return status === "done" || status === "failed" || status === "cancelled";
}

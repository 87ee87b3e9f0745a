import type { Closing, NotReadyReason } from "./revision.ts";
import type { Changes, Task } from "./task.ts";

/** Shows dollars without rounding a small cost away, and never shows an unknown price as zero. */
export function formatCost(usd: number | null): string {
  if (usd === null) return "unpriced";
  return `$${usd === 0 || usd >= 0.1 ? usd.toFixed(2) : usd.toFixed(usd >= 0.001 ? 4 : 6)}`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 86_400)
    return `${Math.floor(seconds / 3600)}h${Math.floor((seconds % 3600) / 60) || ""}`.replace(/\d$/, "$&m");
  return `${Math.floor(seconds / 86_400)}d`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatChanges({ files, insertions, deletions }: Changes): string {
  return `${counted(files, "file")}, +${insertions} -${deletions}`;
}

/** A task's status with what qualifies it, as in `done (checked)` or `waiting (approval)`. */
export function formatStatus(task: Task): string {
  const qualifier = task.reason ?? qualifierOf(task)?.replace("_", " ");
  return qualifier ? `${task.status} (${qualifier})` : task.status;
}

function qualifierOf(task: Task): string | undefined {
  if (task.notReady?.reason === "reviewing") return "review";
  if (task.status !== "done") return undefined;
  return task.notReady?.reason === "rejected"
    ? "rejected"
    : (shortfallOf(task) ?? (task.plans ? "planned" : task.result));
}

export const closingOf = (task: Task): Closing | undefined => task.revision ?? task.closing;

/** How a task's work falls short, by its agent's word, its grade or its review, unless the operator has accepted it. */
export function shortfallOf(task: Task): NotReadyReason | undefined {
  const reason = task.notReady?.reason;
  if (reason === "altered" || reason === "unproven" || reason === "disputed" || reason === "unreviewed") return reason;
  const outcome = closingOf(task)?.outcome;
  return outcome === "finished" || task.revision?.accepted ? undefined : outcome;
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/** The day in UTC, as in `2027-01-02`. */
export function isoDay(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}

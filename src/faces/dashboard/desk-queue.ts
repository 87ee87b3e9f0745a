import type { Report } from "../../ground/protocol/methods/operations.ts";
import type { Task } from "../../ground/protocol/task.ts";

/** The parts of the desk's queue, in order. An agent that waits loses time, so it comes first. */
export const DESK_GROUPS = {
  waiting: "Waiting for you",
  deciding: "Not ready without you",
  failed: "Failed",
  held: "Held back",
  passes: "Ready: passes",
  proven: "Ready: proven",
} as const;
export type DeskGroup = keyof typeof DESK_GROUPS;

/** What became of an entry in this sitting. `elsewhere` is anything that was not done at this desk. */
export type EntryOutcome = "accepted" | "rejected" | "sent back" | "answered" | "elsewhere";

export interface DeskEntry {
  task: Task;
  group: DeskGroup;
  /** Absent while it waits for a decision. */
  outcome?: EntryOutcome;
}

const ORDER = Object.keys(DESK_GROUPS);

export function groupOf({ status, ready, notReady, revision }: Task): DeskGroup {
  if (status === "failed" || status === "cancelled") return "failed";
  if (status !== "done") return "waiting";
  if (ready) return revision?.grade === "proven" ? "proven" : "passes";
  return notReady?.reason === "held_back" ? "held" : "deciding";
}

/** The tasks of a report on which nobody has decided. */
export function undecidedIn({ needsYou, failed, ready }: Report): Task[] {
  const tasks = [...needsYou, ...failed, ...ready].map(({ task }) => task);
  const listed = new Set<string | undefined>(tasks.map(({ id }) => id));
  // Accepted work that waits only for another task's decision needs no second one of its own.
  const isSettled = (task: Task): boolean =>
    !!task.revision?.accepted && (!!task.ready || (groupOf(task) === "held" && listed.has(task.notReady?.cause)));
  return tasks.filter((task) => !isSettled(task));
}

/** Puts a new entry at the end of its group. No other entry changes its place among the rest. */
export function inserted(entries: DeskEntry[], entry: DeskEntry): DeskEntry[] {
  const after = entries.findLastIndex(({ group }) => ORDER.indexOf(group) <= ORDER.indexOf(entry.group));
  return entries.toSpliced(after + 1, 0, entry);
}

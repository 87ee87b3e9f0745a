import type { NotReady, NotReadyReason } from "./revision.ts";
import type { Settled } from "./seen.ts";

const ACCEPTABLE: NotReadyReason[] = [
  "partial",
  "blocked",
  "check_wrong",
  "needs_grant",
  "altered",
  "unproven",
  "unchecked",
  "disputed",
  "unreviewed",
];

/** Whether `colibri accept` removes this obstacle. */
export const isAcceptable = (reason: NotReadyReason): boolean => ACCEPTABLE.includes(reason);

/** Whether a task that is done stays unready for this reason until the operator acts. */
export const awaitsOperator = (reason: NotReadyReason): boolean =>
  isAcceptable(reason) || ["held_back", "clash", "forbidden", "no_target", "pull_stuck"].includes(reason);

export const settledBy = (first?: NotReady): Settled =>
  first?.reason === "rejected" || first?.reason === "landed" ? first.reason : "no";

export const isClash = (reason: NotReadyReason): boolean => reason === "clash" || reason === "clash_queued";

const PASSING_WAITS = [
  "backoff",
  "dependency",
  "subtasks",
  "candidates",
  "quota",
  "outage",
  "room",
  "screening",
  "merging",
  "attached",
] as const;

/** Every code for why a task is not running, or why it failed. The manual's page on tasks explains each. */
export const REASONS = [
  // It is in line.
  ...(["capacity", "no_agent", "unclaimed", "paused", "hours", "disk", "memory", "stopping"] as const),
  ...PASSING_WAITS,
  // It waits for the operator.
  ...(["approval", "budget", "question", "denied", "loop", "stalled", "restored"] as const),
  // Its work failed.
  ...(["verify_failed", "hook_failed", "merge_conflict", "exit_code", "agent_error", "model_error", "worker"] as const),
  ...(["timeout", "resource", "blocked", "ungated"] as const),
  // Something around its work failed.
  ...(["setup_failed", "workspace_failed", "save_failed", "spawn_failed", "runner_failed"] as const),
  ...(["harness_too_old", "no_key", "no_sandbox", "lost", "interrupted"] as const),
] as const;

export type Reason = (typeof REASONS)[number];

/** Whether a wait for this reason ends without the operator. */
export const passesByItself = (reason?: Reason | null): boolean => PASSING_WAITS.some((passing) => passing === reason);

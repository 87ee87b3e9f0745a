/**
 * What an operator's connection may do.
 * `write` queues and steers work, `spawn` starts and stops long-lived agents, `approve` decides approvals, and
 * `admin` covers the rest, including anything that names a command to run.
 */
export const OPERATOR_SCOPES = ["read", "write", "spawn", "approve", "admin"] as const;

/**
 * `runner` and `agent` belong to one attempt: the process that supervises it, and whatever is in its sandbox.
 * `node` belongs to a paired node.
 */
export type Scope = (typeof OPERATOR_SCOPES)[number] | "runner" | "agent" | "node";

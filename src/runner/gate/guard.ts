import { serveAgentSocket } from "../agent-socket.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";

/** The runner's side of the gate. */
export interface Guard {
  close(): void;
}

/** Opens the ways out of the sandbox, before anything runs in it. */
export function openGuard(attempt: Attempt, box: Box): Guard {
  serveAgentSocket(attempt, box);
  return { close() {} };
}

import { settledBy } from "../../ground/protocol/obstacles.ts";
import type { Pane } from "../../ground/protocol/pane.ts";
import type { Seen } from "../../ground/protocol/seen.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";

/** With these params, the daemon refuses an action unless its task is still as it was on the screen. */
export function asSeen(target: Task | Pane): { id: string } & Seen {
  const { id, status, reason, attempts } = target;
  const [revision = 0, settled] =
    "harness" in target ? [target.revision, target.settled] : [target.revision?.number, settledBy(target.notReady)];
  // A failure or a question is one attempt's. Any other task may go from one attempt to the next while someone types.
  const isAtRest = reason === "question" || (status !== undefined && isFinished(status));
  return { id, revision, status, settled, attempts: isAtRest ? attempts : undefined };
}

/** Undoing a decision is bound to the revision alone, since the decision has itself changed the rest. */
export const undoing = ({ id, revision }: Task): { id: string; undo: true } & Seen => ({
  id,
  revision: revision?.number ?? 0,
  undo: true,
});

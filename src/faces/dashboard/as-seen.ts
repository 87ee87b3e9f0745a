// Binds an action to its task as that was on the screen.
import { ColibriError } from "../../ground/protocol/errors.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";
import type { Action } from "./action.ts";

/** With these params, the daemon refuses if the task has a newer revision. */
export const asSeen = ({ id, revision }: Pick<Task, "id" | "revision">): { id: string; revision?: number } => ({
  id,
  revision: revision?.number,
});

function changeFrom(seen: Task, now: Task): string | undefined {
  const reason = now.notReady?.reason;
  if ((reason === "landed" || reason === "rejected") && reason !== seen.notReady?.reason)
    return `was ${reason} meanwhile`;
  if (now.revision?.number !== seen.revision?.number)
    return seen.revision ? `has changed since revision ${seen.revision.number}` : "has handed in its work meanwhile";
  return isFinished(seen.status) && !isFinished(now.status) ? "is at work again" : undefined;
}

/** A form stays open for as long as someone types, and is refused if what it was about has passed meanwhile. */
export function whileAsSeen(seen: Task, action: Action): Action {
  if (!action.form) return action;
  return {
    ...action,
    async run(daemon, answers) {
      const change = changeFrom(seen, (await daemon.call("task.get", { id: seen.id })).task);
      if (change) throw new ColibriError("CONFLICT", `Task ${seen.id} ${change}, so nothing was done.`);
      return action.run(daemon, answers);
    },
  };
}

import { ColibriError } from "./errors.ts";
import type { Task } from "./task.ts";

/** Where a task's work is, or the reason that it cannot be landed. */
export function landableWork({ id, status, repo, head, branch, changes }: Task): {
  repo: string;
  head: string;
  branch: string;
} {
  const refuse = (why: string): ColibriError => new ColibriError("CONFLICT", `Task ${id} ${why}.`);
  if (status !== "done") throw refuse(`is ${status}, and only a task that is done can be landed`);
  if (!repo) throw refuse("has no repository");
  if (!head || !branch || !changes?.files) throw refuse("changed nothing, so there is nothing to land");
  return { repo, head, branch };
}

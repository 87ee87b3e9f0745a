import { existsSync } from "node:fs";
import { entriesOf } from "../../ground/host/entries.ts";
import { run } from "../../ground/host/run.ts";
import { attemptDirectory, taskDirectory } from "../../ground/host/task-directory.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { attemptsOf } from "../tasks/attempt-row.ts";
import { laneOf, requestOf, type TaskRow, workOf } from "../tasks/row.ts";
import { hasCommit, mirrorOf } from "../work/mirror/mirror.ts";

/** Why a finished task's directory may hold the only copy of some work. Undefined once all of it is confirmed saved. */
export async function whyUnsaved({ ledger, paths }: Ground, task: TaskRow): Promise<string | undefined> {
  const { workspace, ready } = taskDirectory(paths.state, task.id);
  const { repo } = laneOf(task);
  // A plan is kept in the ledger.
  if (entriesOf(workspace).length === 0 || requestOf(task).plans) return undefined;
  if (repo === undefined) return "It has no repository, so these are the only copies of its files.";
  // Nothing works in a workspace before it is ready.
  if (!existsSync(ready)) return undefined;

  const last = attemptsOf(ledger, task)
    .filter(({ role }) => role === "work")
    .map(({ id }) => attemptDirectory(paths.state, id))
    .find(({ started }) => existsSync(started));
  // A bundle goes once its work is on its branch.
  if (!last || !existsSync(last.saved) || existsSync(last.bundle) || task.reason === "save_failed") {
    return "The work of its last attempt was not saved.";
  }
  const head = workOf(task).head ?? requestOf(task).base;
  if (!head || !(await hasCommit(mirrorOf(paths, repo), head))) {
    return "Its saved work is missing from Colibri's mirror.";
  }
  // The attempt's directory last changed as its runner cleared up.
  const newer = ["-name", ".git", "-prune", "-o", "!", "-type", "d", "-newer", last.root];
  const { stdout } = await run(["find", ".", ...newer, "-print"], { cwd: workspace, maxBytes: 4096 });
  return stdout === "" ? undefined : "Its files were edited after its work was saved.";
}

import { join } from "node:path";
import { entriesOf } from "../../ground/host/entries.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { dependenciesOf } from "../tasks/dependencies.ts";
import { laneOf, requestOf, type TaskRow, workOf } from "../tasks/row.ts";

/** How many tasks are read before other work gets a turn. */
const PAGE = 1000;

/** What a repository's mirror must keep. */
export interface Needs {
  /** The ids of the tasks whose saved work stays. */
  tasks: Set<string>;
  commits: Set<string>;
}

/**
 * For each repository that has ever had a task: what is needed by those that are unfinished, have a workspace, which
 * borrows from the mirror, or finished within `mirror_age`.
 */
export async function needsByRepo({ clock, config, ledger, paths }: Ground): Promise<Map<string, Needs>> {
  const cutoff = clock.now() - config.current.retention.mirror_age;
  const withFiles = new Set(entriesOf(join(paths.state, "tasks")));
  const byRepo = new Map<string, Needs>();
  const note = (task: TaskRow): void => {
    const { repo = "" } = laneOf(task);
    const needs = byRepo.getOrInsertComputed(repo, () => ({ tasks: new Set(), commits: new Set() }));
    const finished = isFinished(task.status);
    if (finished && task.updated_at < cutoff && !withFiles.has(task.id)) return;
    for (const needed of [task, ...(finished ? [] : dependenciesOf(ledger, task))]) {
      needs.tasks.add(needed.id);
      for (const commit of [requestOf(needed).base ?? [], workOf(needed).merge ?? []].flat()) needs.commits.add(commit);
    }
  };
  const last = ledger.get<{ no: number | null }>("SELECT max(no) AS no FROM tasks")?.no ?? 0;
  const page = `SELECT * FROM tasks WHERE no > ?1 AND no <= ?1 + ${PAGE} AND lane ->> 'repo' IS NOT NULL`;
  for (let after = 0; after < last; after += PAGE) {
    ledger.all<TaskRow>(page, after).forEach(note);
    await new Promise(setImmediate);
  }
  return byRepo;
}

import { join } from "node:path";
import { entriesOf } from "../../ground/host/entries.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { candidatesOf } from "../tasks/candidates.ts";
import { dependenciesOf } from "../tasks/dependencies.ts";
import { tasksWithRepos } from "../tasks/queries.ts";
import { laneOf, requestOf, type TaskRow, taskByNo, workOf } from "../tasks/row.ts";
import { newestRevision, revisionByNo } from "../work/revisions/row.ts";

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
    const held = (workOf(task).includes ?? []).map(({ revision }) =>
      taskByNo(ledger, revisionByNo(ledger, revision).task),
    );
    for (const needed of [
      task,
      ...held,
      ...candidatesOf(ledger, task),
      ...(finished ? [] : dependenciesOf(ledger, task)),
    ]) {
      const landed = newestRevision(ledger, needed.no)?.landed_as;
      if (landed) needs.commits.add(landed);
      needs.tasks.add(needed.id);
      const { root, onto } = workOf(needed);
      for (const commit of [requestOf(needed).base, root, onto]) if (commit) needs.commits.add(commit);
    }
  };
  for await (const page of tasksWithRepos(ledger)) page.forEach(note);
  return byRepo;
}

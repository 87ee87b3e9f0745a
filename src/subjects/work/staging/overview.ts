import type { TargetOverview } from "../../../ground/protocol/methods/reading.ts";
import { taskByNo } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { viewOf } from "../../tasks/view.ts";
import { clashOf, openRevisions, reposWithOpenWork, revisionsOf } from "../revisions/row.ts";
import { stagingOf, stagingView } from "./row.ts";
import { MOST_STAGED } from "./staging.ts";

/** For each target, all work that was handed in for it and is still to land or be turned down, oldest first. */
export function overviewOf(tasks: Tasks): TargetOverview[] {
  const { ledger } = tasks;
  return reposWithOpenWork(ledger).flatMap((repo) =>
    [...Map.groupBy(openRevisions(ledger, MOST_STAGED, repo), ({ target }) => target)].map(([target, open]) => {
      const staging = target === null ? undefined : stagingOf(ledger, repo, target);
      return {
        repo,
        target: target ?? undefined,
        staging: staging && stagingView(staging),
        tasks: open.map(({ task }) => ({
          task: viewOf(tasks, taskByNo(ledger, task), "list"),
          clashes: revisionsOf(ledger, task).flatMap((one) => {
            const clash = clashOf(one);
            return clash ? [{ revision: one.number, detail: clash.detail }] : [];
          }),
        })),
      };
    }),
  );
}

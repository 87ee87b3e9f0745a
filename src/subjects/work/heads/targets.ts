import { announce } from "../../tasks/move.ts";
import { requestOf, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import { updateWork } from "../../tasks/updates.ts";
import { branchTips } from "../mirror/tips.ts";
import { newestRevision } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";

/** Takes in that the targets of some of a repository's tasks have been renamed or deleted, or are back. */
export async function noticeTargets({ tasks }: Workshop, repo: string, rows: TaskRow[]): Promise<void> {
  const byTarget = Map.groupBy(rows, (task) => requestOf(task).target ?? "");
  byTarget.delete("");
  const tips = await branchTips(repo, [...byTarget.keys()]);
  for (const [target, aimed] of byTarget) {
    const targetGone = tips.get(target) === undefined || undefined;
    const behind = aimed.filter((task) => workOf(task).targetGone !== targetGone);
    if (behind.length === 0) continue;
    await tasks.ledger.write((tx) => {
      for (const task of behind.map(({ no }) => taskByNo(tx, no))) {
        if (workOf(task).targetGone === targetGone) continue;
        updateWork(tx, task, { targetGone });
        if (newestRevision(tx, task.no)?.state === "open") announce(tasks, tx, task, task.status);
      }
    });
  }
}

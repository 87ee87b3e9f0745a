import { existsSync } from "node:fs";
import { join } from "node:path";
import { diskUses } from "../../ground/host/disk-use.ts";
import { entriesOf } from "../../ground/host/entries.ts";
import { taskDirectory } from "../../ground/host/task-directory.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { attemptsOf } from "../tasks/attempt-row.ts";
import { type TaskRow, taskByNo, taskWithId } from "../tasks/row.ts";
import { forgetConversation } from "../tasks/updates.ts";
import { whyUnsaved } from "./saved-work.ts";
import { moveToTrash } from "./trash.ts";

type Swept = Pick<Result<"retention.sweep">, "removed" | "kept">;

/** The finished tasks that still have a directory, oldest first. One that the ledger does not know is left alone. */
export function finishedWithFiles({ ledger, paths }: Ground): TaskRow[] {
  return entriesOf(join(paths.state, "tasks"))
    .flatMap((id) => taskWithId(ledger, id) ?? [])
    .filter(({ status }) => isFinished(status))
    .sort((a, b) => a.updated_at - b.updated_at);
}

/** A finished task's checks run in its directory. */
const isInUse = (reader: Reader, task: TaskRow): boolean =>
  attemptsOf(reader, task).some(({ ended_at }) => ended_at === null);

/** Gives false when the task was reopened meanwhile. */
async function remove(ground: Ground, task: TaskRow, removed: Swept["removed"][number]): Promise<boolean> {
  const { ledger, paths } = ground;
  const { root } = taskDirectory(paths.state, task.id);
  const untouched = (reader: Reader): boolean => {
    const { status, attempts } = taskByNo(reader, task.no);
    return isFinished(status) && attempts === task.attempts && !isInUse(reader, task);
  };
  await ledger.write((tx) => {
    if (!untouched(tx)) return;
    // The harness keeps its conversation in that directory.
    forgetConversation(tx, task);
    tx.emit("workspace.removed", removed);
    tx.afterCommit(() => {
      if (untouched(ledger)) moveToTrash(paths, root);
    });
  });
  return !existsSync(root);
}

/** Removes finished tasks' directories past the limits, oldest first. Each is measured once for each time it finishes. */
export function workspaceSweeper(ground: Ground): (dryRun: boolean, discard: Set<string>) => Promise<Swept> {
  const { clock, config, paths } = ground;
  let sizes = new Map<string, number>();
  const keyOf = (task: TaskRow): string => `${task.id}:${task.attempts}`;
  const rootOf = (task: TaskRow): string => taskDirectory(paths.state, task.id).root;

  return async (dryRun, discard) => {
    const { workspace_age: age, workspace_size: size } = config.current.retention;
    const finished = finishedWithFiles(ground);
    const measured = await diskUses(finished.filter((task) => !sizes.has(keyOf(task))).map(rootOf));
    sizes = new Map(finished.map((task) => [keyOf(task), sizes.get(keyOf(task)) ?? measured.get(rootOf(task)) ?? 0]));
    let total = sizes.values().reduce((sum, bytes) => sum + bytes, 0);

    const swept: Swept = { removed: [], kept: [] };
    for (const task of finished) {
      const old = clock.now() - task.updated_at >= age;
      const why = discard.has(task.id) ? "discarded" : old ? "workspace_age" : total > size && "workspace_size";
      if (!why) continue;
      const entry = { taskId: task.id, bytes: sizes.get(keyOf(task)) ?? 0, why };
      const unsaved = why !== "discarded" && (await whyUnsaved(ground, task));
      if (unsaved || isInUse(ground.ledger, task)) {
        swept.kept.push({ ...entry, why: unsaved || "A check is running in it." });
      } else if (dryRun || (await remove(ground, task, entry))) {
        swept.removed.push(entry);
        total -= entry.bytes;
      }
    }
    return swept;
  };
}

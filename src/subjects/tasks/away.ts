import { existsSync, lstatSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../ground/host/files.ts";
import { carriedParts, unpackTar } from "../../ground/host/tar.ts";
import { attemptDirectory, taskDirectory } from "../../ground/host/task-directory.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { AttemptEvent } from "../../ground/protocol/attempt-event.ts";
import { type AttemptRow, specOf } from "./attempt-row.ts";

/** Whether an attempt runs on another machine. */
export const isAway = (attempt: AttemptRow): boolean => attempt.place !== null;

/**
 * Puts the files that a runner elsewhere handed back in the task's directory, from where the next attempt gets them
 * wherever it runs. Says whether there were any. Doing it twice has the same result as once.
 */
export async function takeBackFiles({ paths }: Ground, attempt: AttemptRow): Promise<boolean> {
  const { taskId, repo } = specOf(attempt);
  const task = taskDirectory(paths.state, taskId);
  const { root } = attemptDirectory(paths.state, attempt.id);
  // A clone that an earlier attempt left here lacks what this one has done.
  rmSync(task.ready, { force: true });
  if (!existsSync(join(root, "returned.tar"))) return false;
  const unpacked = join(root, "returned");
  removeTree(unpacked);
  await unpackTar(join(root, "returned.tar"), unpacked);
  for (const part of carriedParts(repo !== undefined)) {
    if (!lstatSync(join(unpacked, part), { throwIfNoEntry: false })?.isDirectory()) continue;
    removeTree(task[part]);
    renameSync(join(unpacked, part), task[part]);
  }
  return true;
}

/** What an agent elsewhere was told counts only once its conversation is back. Otherwise the next one is told again. */
export function trackAway(tx: Tx, attempt: AttemptRow, event: AttemptEvent, filesAreBack = false): void {
  const { task } = attempt;
  if (event.type === "prompt") {
    tx.run(
      "INSERT OR IGNORE INTO messages_away SELECT task, no, text FROM messages WHERE task = ? AND no <= ?",
      task,
      event.upTo,
    );
  }
  if (event.type !== "ended") return;
  if (!filesAreBack)
    tx.run("UPDATE tasks SET conversation = ? WHERE no = ?", specOf(attempt).conversation ?? null, task);
  if (!filesAreBack && event.outcome.kind !== "done") {
    tx.run("INSERT OR IGNORE INTO messages (task, no, text) SELECT * FROM messages_away WHERE task = ?", task);
  }
  tx.run("DELETE FROM messages_away WHERE task = ?", task);
}

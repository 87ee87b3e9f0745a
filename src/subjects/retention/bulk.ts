import { existsSync, lstatSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { diskUse } from "../../ground/host/disk-use.ts";
import { REBUILT } from "../../ground/host/tar.ts";
import { LAYER, taskDirectory } from "../../ground/host/task-directory.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { type TaskRow, taskByNo } from "../tasks/row.ts";
import { hasIgnoredWork } from "./ignored-work.ts";
import { whyUnsaved } from "./saved-work.ts";
import { emptyTrash, moveToTrash } from "./trash.ts";

/** A smaller one costs little, and stays for a person to look into. */
const BULKY_BYTES = 32 * 1024 * 1024;
/** Not all of `.local`, since an agent such as OpenCode keeps its conversation there. */
const INSTALLED = [...REBUILT, ".local/bin", ".local/lib", ".local/share/uv", ".local/share/virtualenv"];

/**
 * Drops a finished task's workspace and caches if they are large and a new workspace would lack nothing of the agent's.
 * Its conversation stays, and a later attempt gets a new workspace with what was saved.
 */
export async function dropBulk(ground: Ground, task: TaskRow): Promise<void> {
  const { ledger, paths } = ground;
  const { root, ready, aside, workspace, home } = taskDirectory(paths.state, task.id);
  if (!existsSync(ready) || existsSync(aside)) return;
  if ((await diskUse(root)) < BULKY_BYTES || (await whyUnsaved(ground, task))) return;
  if (await hasIgnoredWork(ground, task)) return;
  const now = taskByNo(ledger, task.no);
  if (!isFinished(now.status) || now.attempts !== task.attempts || now.live_attempt !== null) return;
  rmSync(ready, { force: true });
  // An agent could have made a link of any directory on the way to one that lies deeper.
  const isDirect = (name: string): boolean =>
    existsSync(join(home, dirname(name))) &&
    realpathSync(join(home, dirname(name))) === join(realpathSync(home), dirname(name));
  const caches = INSTALLED.filter(isDirect).map((name) => join(home, name));
  for (const path of [join(root, "sealed"), workspace, join(root, LAYER), ...caches]) {
    if (lstatSync(path, { throwIfNoEntry: false })) moveToTrash(paths, path);
  }
  await emptyTrash(paths);
}

import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { diskUse } from "../../ground/host/disk-use.ts";
import { entriesOf } from "../../ground/host/entries.ts";
import { LAYER } from "../../ground/host/task-directory.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { Cleared } from "../../ground/protocol/methods/operations.ts";
import { liveAttempts } from "../tasks/attempt-row.ts";
import { moveToTrash } from "./trash.ts";

/** Long enough that none is taken while it is being built or copied. */
const SHORTEST_AGE_MS = 86_400_000;

/** Removes prepared workspaces that have not been used for `workspace_age`, and that no task's is laid over. They are rebuilt on demand. */
export async function trimWarm({ clock, config, ledger, paths }: Ground, dryRun: boolean): Promise<Cleared> {
  const within = (directory: string): string[] => entriesOf(directory).map((name) => join(directory, name));
  const layers = within(join(paths.state, "tasks")).map((root) => join(root, LAYER));
  const beneath = new Set(layers.filter(existsSync).map((link) => realpathSync(link)));
  // A sandbox keeps what it started with.
  const oldest = Math.min(clock.now(), ...liveAttempts(ledger).map(({ started_at }) => started_at));
  const idle = (directory: string): boolean => {
    const used = statSync(join(directory, "ready"), { throwIfNoEntry: false });
    const since = used ?? statSync(directory, { throwIfNoEntry: false });
    const limit = Math.max(used ? config.current.retention.workspace_age : 0, SHORTEST_AGE_MS);
    return since !== undefined && oldest - since.mtimeMs > limit && !beneath.has(realpathSync(directory));
  };
  const cleared = { count: 0, bytes: 0 };
  for (const directory of within(join(paths.state, "warm")).flatMap(within).filter(idle)) {
    const bytes = await diskUse(directory);
    if (!idle(directory)) continue;
    if (!dryRun) moveToTrash(paths, directory);
    cleared.count++;
    cleared.bytes += bytes;
  }
  return cleared;
}

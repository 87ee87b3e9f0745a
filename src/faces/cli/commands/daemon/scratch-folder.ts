import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../../../ground/host/files.ts";
import { randomId } from "../../../../ground/host/ids.ts";
import { ownEnv, SELF } from "../../../../ground/host/self.ts";

/** Where a scratch daemon has its state and its socket, within its folder. */
export const SCRATCH_HOME = "home";

/**
 * Its input ends only if this process dies without tidying up. The pause lets a daemon that was
 * just starting come up, so that it can be stopped.
 */
const JANITOR = `read -r _
sleep 2
[ -S "$2" ] && "$0" --socket "$2" stop --agents
chmod -R u+rwX "$1"; rm -rf "$1"`;

export interface ScratchFolder extends Disposable {
  path: string;
  /** Leaves it, and any daemon in it, to the user. */
  keep(): void;
}

/** A private folder that is removed, and whose daemon is stopped, however this command ends: even by `kill -9`. */
export function scratchFolder(parent: string, prefix: string): ScratchFolder {
  const path = join(parent, prefix + randomId(8));
  const socket = join(path, SCRATCH_HOME, "colibri.sock");
  const janitor = Bun.spawn(["/bin/sh", "-c", JANITOR, SELF, path, socket], {
    cwd: "/",
    env: ownEnv(),
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  janitor.unref();
  let isKept = false;
  const keep = (): void => {
    isKept = true;
    janitor.kill();
    process.off("exit", remove);
  };
  const remove = (): void => {
    if (!isKept) removeTree(path);
    keep();
  };
  try {
    mkdirSync(path, { mode: 0o700 });
  } catch (error) {
    keep();
    throw error;
  }
  process.once("exit", remove);
  return { path, keep, [Symbol.dispose]: remove };
}

import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from "node:fs";
import type { Paths } from "../config/paths.ts";
import { isLocked } from "../host/lock.ts";
import { ownEnv, SELF } from "../host/self.ts";
import { attemptDirectory } from "../host/task-directory.ts";
import { clipStart } from "../protocol/clip.ts";
import type { Placement } from "./placement.ts";

/** Runs attempts on this machine, each in a detached process that outlives the daemon. */
export function localPlacement(paths: Paths, workingSandbox: () => string | undefined): Placement {
  const children = new Set<string>();
  return {
    takes: () => true,
    launch(attemptId) {
      const directory = attemptDirectory(paths.state, attemptId);
      mkdirSync(directory.root, { recursive: true, mode: 0o700 });
      const log = openSync(directory.log, "a");
      try {
        Bun.spawn([SELF, "runner", attemptId, paths.state, paths.socket], {
          cwd: directory.root,
          env: { ...ownEnv(), COLIBRI_WORKING_SANDBOX: workingSandbox() },
          stdio: ["ignore", log, log],
          detached: true,
          onExit: () => void children.delete(attemptId),
        }).unref();
        children.add(attemptId);
      } finally {
        closeSync(log);
      }
    },
    isAlive(attemptId) {
      const { lock } = attemptDirectory(paths.state, attemptId);
      return children.has(attemptId) || (existsSync(lock) && isLocked(lock));
    },
    lastError(attemptId) {
      const { log } = attemptDirectory(paths.state, attemptId);
      return existsSync(log) ? clipStart(readFileSync(log, "utf8").trim(), 500) : "";
    },
  };
}

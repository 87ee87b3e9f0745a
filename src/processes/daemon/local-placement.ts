import type { Paths } from "../../ground/config/paths.ts";
import { isRunnerAlive, lastWordsOf, startRunner } from "../runner/launch.ts";
import type { Placement } from "./placement.ts";

/** Runs attempts on this machine, each in a detached process that outlives the daemon. */
export function localPlacement(paths: Paths, workingSandbox: () => string | undefined): Placement {
  const children = new Set<string>();
  return {
    takes: (place) => place === undefined,
    launch(attemptId) {
      const exited = startRunner(attemptId, paths.state, [paths.socket], { COLIBRI_WORKING_SANDBOX: workingSandbox() });
      children.add(attemptId);
      void exited.then(() => children.delete(attemptId));
    },
    isAlive: (attemptId) => children.has(attemptId) || isRunnerAlive(attemptId, paths.state),
    lastError: (attemptId) => lastWordsOf(attemptId, paths.state),
  };
}

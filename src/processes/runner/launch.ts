import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { keptProgram } from "../../ground/host/kept-program.ts";
import { isLocked } from "../../ground/host/lock.ts";
import { ownEnv } from "../../ground/host/self.ts";
import { attemptDirectory } from "../../ground/host/task-directory.ts";
import { clipStart } from "../../ground/protocol/clip.ts";

/** Starts a runner that outlives this process. The promise resolves when it has ended. */
export function startRunner(
  attemptId: string,
  state: string,
  args: string[],
  env: Record<string, string | undefined>,
): Promise<unknown> {
  const directory = attemptDirectory(state, attemptId);
  mkdirSync(directory.root, { recursive: true, mode: 0o700 });
  const log = openSync(directory.log, "a");
  const { promise, resolve } = Promise.withResolvers<void>();
  try {
    Bun.spawn([keptProgram(), "runner", attemptId, state, ...args], {
      cwd: directory.root,
      env: { ...ownEnv(), ...env },
      stdio: ["ignore", log, log],
      detached: true,
      onExit: () => resolve(),
    }).unref();
    return promise;
  } finally {
    closeSync(log);
  }
}

export function isRunnerAlive(attemptId: string, state: string): boolean {
  const { lock } = attemptDirectory(state, attemptId);
  return existsSync(lock) && isLocked(lock);
}

export function lastWordsOf(attemptId: string, state: string): string {
  const { log } = attemptDirectory(state, attemptId);
  return existsSync(log) ? clipStart(readFileSync(log, "utf8").trim(), 500) : "";
}

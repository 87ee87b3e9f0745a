import type { Attempt } from "./attempt.ts";
import type { Box, StartOptions } from "./box.ts";
import { parkIfShortOfDisk } from "./full-disk.ts";
import { OutputLog } from "./output.ts";
import { locateProgram } from "./programs.ts";
import { within } from "./waiting.ts";

const RECONNECT_MS = 1000;

interface Ran {
  exitCode: number;
  /** The end of what it printed. */
  output: string;
}

/**
 * Call it when a program has failed. If the disk is full, or the daemon is away and with it the sandbox's network, the
 * failure says nothing of the task, and the attempt is interrupted so that it can be made again.
 */
export async function excuseFailure(attempt: Attempt, isRepeatable = true): Promise<void> {
  parkIfShortOfDisk(attempt);
  if (!isRepeatable || (await within(RECONNECT_MS, attempt.daemon.connected()))) return;
  attempt.interrupt({ kind: "failed", reason: "lost", detail: "Its setup or check failed while the daemon was away." });
}

/** Runs a program in the sandbox to its end, logging what it prints. It throws if the attempt is interrupted. */
export async function runLogged(
  attempt: Attempt,
  box: Box,
  argv: string[],
  options: StartOptions & { secrets?: string[]; once?: boolean } = {},
): Promise<Ran> {
  const child = box.start(argv, { signal: attempt.signal, ...options });
  const log = new OutputLog(attempt, options.secrets);
  await Promise.all([log.pump(child.stdout), log.pump(child.stderr), child.exited]);
  log.close();
  if ((await child.exited) !== 0) await excuseFailure(attempt, !options.once);
  attempt.signal.throwIfAborted();
  return { exitCode: await child.exited, output: log.tail };
}

export const shell = (text: string): string[] => ["/bin/sh", "-c", text];

/** The work of a task that names a command in place of an agent. */
export async function runCommand(attempt: Attempt, box: Box): Promise<number> {
  const [program = "", ...args] = attempt.spec.agent.command ?? [];
  const { path, mounts } = locateProgram(program, box.env.PATH);
  attempt.emit({ type: "phase", phase: "agent" });
  const run = (opened: StartOptions = {}): Promise<Ran> =>
    runLogged(attempt, box, [path, ...args], {
      ...opened,
      once: true,
      readOnly: [...mounts, ...(opened.readOnly ?? [])],
    });
  const opening = attempt.spec.gate?.opening;
  const ran = opening ? (await import("./gate/opening.ts")).withOpening(attempt, box, opening, run) : run();
  return (await ran).exitCode;
}

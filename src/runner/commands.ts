import { type Attempt, failure } from "./attempt.ts";
import type { Box, StartOptions } from "./box.ts";
import { OutputLog } from "./output.ts";
import { locateProgram } from "./programs.ts";

export interface Ran {
  exitCode: number;
  /** The end of what it printed. */
  output: string;
}

/** Runs a program in the sandbox to its end, logging what it prints. It throws if the attempt is interrupted. */
export async function runLogged(attempt: Attempt, box: Box, argv: string[], options: StartOptions = {}): Promise<Ran> {
  const child = box.start(argv, { signal: attempt.signal, ...options });
  const log = new OutputLog(attempt);
  await Promise.all([log.pump(child.stdout), log.pump(child.stderr), child.exited]);
  log.close();
  attempt.signal.throwIfAborted();
  return { exitCode: await child.exited, output: log.tail };
}

export const shell = (text: string): string[] => ["/bin/sh", "-c", text];

/** The work of a task that names a command in place of an agent. */
export async function runCommand(attempt: Attempt, box: Box): Promise<number> {
  const [program = "", ...args] = attempt.spec.agent.command ?? [];
  const { path, mounts } = locateProgram(program, box.env.PATH);
  attempt.emit({ type: "phase", phase: "agent" });
  return (await runLogged(attempt, box, [path, ...args], { readOnly: mounts })).exitCode;
}

/** Runs the task's check in a sandbox of its own, in which nothing that the agent started is left. */
export async function verify(attempt: Attempt, box: Box, command: string): Promise<void> {
  attempt.emit({ type: "phase", phase: "verify" });
  const ran = await runLogged(attempt, box, shell(command));
  attempt.emit({ type: "checked", command, ...ran });
  if (ran.exitCode !== 0) throw failure("verify_failed", `The check exited with code ${ran.exitCode}.`);
}

import { realpathSync, statSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { locateProgram, mountFor } from "../programs.ts";
import type { HarnessContext } from "./harness.ts";

/** Without these, Bun would run a `bunfig.toml` preload from the workspace before the gate is in place. */
export const INERT_BUN = ["--config=/dev/null", "--no-env-file", "--no-install"];

export interface AgentCommand {
  argv: string[];
  /** Host paths that the sandbox must show for it to run. */
  readOnly: string[];
}

const isFile = (word: string): boolean => isAbsolute(word) && !!statSync(word, { throwIfNoEntry: false })?.isFile();

/** The agent's configured command, or else its usual program. */
export function agentCommand({ attempt }: HarnessContext, usualName: string): AgentCommand {
  return locateCommand(attempt.spec.agent.command ?? [usualName]);
}

/** Makes a command runnable in the sandbox, wherever on the host its program and scripts live. */
export function locateCommand([name = "", ...words]: string[]): AgentCommand {
  const program = locateProgram(name, process.env.PATH);
  const args = words.map((word) => (isFile(word) ? realpathSync(word) : word));
  return {
    argv: [program.path, ...(/^bun(\.exe)?$/.test(basename(program.path)) ? INERT_BUN : []), ...args],
    readOnly: [...program.mounts, ...args.filter(isFile).map(mountFor)],
  };
}

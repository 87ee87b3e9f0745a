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

/** The agent's configured command, or else its usual program, wherever on the host it and its scripts live. */
export function agentCommand({ attempt }: HarnessContext, usualName: string): AgentCommand {
  const [name = usualName, ...words] = attempt.spec.agent.command ?? [];
  const program = locateProgram(name, process.env.PATH);
  const args = words.map((word) => (isFile(word) ? realpathSync(word) : word));
  return {
    argv: [program.path, ...(/^bun(\.exe)?$/.test(basename(program.path)) ? INERT_BUN : []), ...args],
    readOnly: [...program.mounts, ...args.filter(isFile).map(mountFor)],
  };
}

import { clipStart } from "../../../ground/protocol/clip.ts";
import { failure } from "../attempt.ts";
import { outputOf } from "../box.ts";
import type { AgentCommand } from "./agent-command.ts";
import type { HarnessContext } from "./harness.ts";

/** Older releases ignore a hook's `onFailure`, and then run the tool whenever the hook does not answer. */
export async function requireVersion(context: HarnessContext, command: AgentCommand, oldest: string): Promise<void> {
  const { attempt, box } = context;
  const { argv, readOnly } = command;
  const child = box.start([...argv, "--version"], { readOnly, offline: true, signal: attempt.signal });
  const [said, complaint] = await outputOf(child);
  const version = /\d+\.\d+\.\d+/.exec(said)?.[0];
  const { harness } = attempt.spec.agent;
  if (!version)
    throw failure("spawn_failed", `${harness} did not give its version: ${clipStart(said + complaint, 500)}`);
  if (Bun.semver.order(version, oldest) >= 0) return;
  throw failure(
    "harness_too_old",
    `The gate is not known to hold on ${harness} ${version}. Install ${oldest} or later.`,
  );
}

import { existsSync, mkdirSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { clipStart } from "../../../ground/protocol/clip.ts";
import { type Attempt, failure } from "../attempt.ts";
import { outputOf } from "../box.ts";
import type { AgentCommand } from "./agent-command.ts";
import type { HarnessContext } from "./harness.ts";

const SCRIPT_BYTES = 10 * 1024 * 1024;

/** Marks this very installation as new enough. A shell script has none, since it may start another program each time. */
function markOf({ task }: Attempt, argv: string[], oldest: string): string | undefined {
  const files = argv.flatMap((word) => (isAbsolute(word) && statSync(word, { throwIfNoEntry: false })) || []);
  const isInstalled = argv.some((word) => word.includes("/node_modules/")) || (files.at(-1)?.size ?? 0) > SCRIPT_BYTES;
  const stamp = JSON.stringify([argv, oldest, files.map(({ ino, ctimeMs }) => [ino, ctimeMs])]);
  return isInstalled ? join(task.warm, "versions", Bun.SHA256.hash(stamp, "hex")) : undefined;
}

/** Older releases ignore a hook's `onFailure`, and then run the tool whenever the hook does not answer. */
export async function requireVersion(context: HarnessContext, command: AgentCommand, oldest: string): Promise<void> {
  const { attempt, box } = context;
  const { argv, readOnly } = command;
  const passed = markOf(attempt, argv, oldest);
  if (passed && existsSync(passed)) return;
  const child = box.start([...argv, "--version"], { readOnly, offline: true, signal: attempt.signal });
  const [said, complaint] = await outputOf(child);
  const version = /\d+\.\d+\.\d+/.exec(said)?.[0];
  const { harness } = attempt.spec.agent;
  if (!version)
    throw failure("spawn_failed", `${harness} did not give its version: ${clipStart(said + complaint, 500)}`);
  if (Bun.semver.order(version, oldest) >= 0) {
    if (passed) mkdirSync(passed, { recursive: true });
    return;
  }
  throw failure(
    "harness_too_old",
    `The gate is not known to hold on ${harness} ${version}. Install ${oldest} or later.`,
  );
}

import { clipStart } from "../../../ground/protocol/clip.ts";
import { type Box, outputOf, type StartOptions } from "../box.ts";
import type { operations } from "../inside/workspace-git.ts";

/** An agent can plant a filter that never ends. */
const DEADLINE_MS = 10 * 60_000;

type Operations = typeof operations;

/** Carries out one git operation on the workspace, inside the sandbox. */
export async function operate<Name extends keyof Operations>(
  box: Box,
  name: Name,
  argument?: Parameters<Operations[Name]>[0],
  options: StartOptions = {},
): Promise<ReturnType<Operations[Name]>> {
  const child = box.start([box.places.self, "workspace-git", name, JSON.stringify(argument ?? {})], {
    offline: true,
    signal: AbortSignal.timeout(DEADLINE_MS),
    ...options,
  });
  const [stdout, stderr, exitCode] = await outputOf(child);
  if (exitCode !== 0) throw new Error(clipStart(stderr.trim(), 2000) || `git ended with code ${exitCode}.`);
  return JSON.parse(stdout);
}

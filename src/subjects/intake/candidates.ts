import type { Repo } from "../../ground/config/sections/repos.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Intake } from "../../ground/protocol/task.ts";

const refusal = (why: string): ColibriError => new ColibriError("INVALID_PARAMS", why);

/**
 * The agent of each try at a task, or null where routing is to pick it. What the task says replaces all that its
 * repository does, except that a count alone goes with the repository's names.
 */
export function triesAt(intake: Intake, repo: Pick<Repo, "candidates" | "best_of"> | undefined): (string | null)[] {
  const { agent, command, candidates, bestOf } = intake;
  if (candidates && agent !== undefined) throw refusal("Name either an agent or candidates, and not both.");
  if (command && (candidates || (bestOf ?? 1) > 1)) throw refusal("A command cannot have candidates.");
  if (candidates && bestOf !== undefined && bestOf < candidates.length)
    throw refusal(
      `The best of ${bestOf} cannot be had from ${candidates.length} candidates. Leave one of the two out.`,
    );
  if (command || (bestOf === 1 && !candidates)) return [agent ?? null];
  const names = candidates ?? (agent === undefined ? repo?.candidates : undefined) ?? [agent ?? null];
  const count = bestOf ?? (candidates ? undefined : repo?.best_of) ?? names.length;
  return Array.from({ length: count }, (_, at) => names[at % names.length] ?? null);
}

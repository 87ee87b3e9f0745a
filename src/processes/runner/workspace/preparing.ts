import { existsSync } from "node:fs";
import { writeDurably } from "../../../ground/host/files.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { type Attempt, Ending, failure } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { checkOutAt, cloneOf } from "./clone.ts";
import { placeCopies, takeCopies } from "./copies.ts";
import { operate } from "./operate.ts";
import { runSetup } from "./setup.ts";
import { copyWarm } from "./warm.ts";

/** Makes the task's private clone, unless an earlier attempt did. Gives what the agent should be told about it. */
export async function prepareWorkspace(attempt: Attempt, box: Box): Promise<string | undefined> {
  const { spec, task, signal } = attempt;
  const { repo } = spec;
  if (!repo) return undefined;
  const fresh = !existsSync(task.ready);
  try {
    if (fresh) attempt.emit({ type: "phase", phase: "preparing" });
    const submodules = fresh ? await checkOutAt(attempt, box, task, cloneOf(repo, box)) : [];
    const merged =
      repo.merge.length > 0
        ? await operate(box, "mergeIn", { ...cloneOf(repo, box), commits: repo.merge }, { signal })
        : undefined;
    const conflicts = merged?.conflicts.join(", ");
    if (conflicts && spec.agent.harness === "command") {
      throw failure("merge_conflict", `Its dependencies conflict in: ${conflicts}.`);
    }
    if (fresh) {
      if (merged && !repo.head) attempt.emit({ type: "based", commit: merged.head });
      takeCopies(attempt, repo);
      await provision(attempt, box, task, repo, merged?.head ?? repo.head ?? repo.base, Boolean(conflicts));
      writeDurably(task.ready, "");
    }
    // A long-lived agent that is told anything calls its model, unasked.
    const named = spec.longLived ? "" : submodules.join(", ");
    const briefing = [
      named && `Changes inside these cannot be saved, since they are submodules: ${named}. If one must change, say so.`,
      conflicts &&
        `Other work was merged into your branch and left conflict markers in: ${conflicts}. Resolve them first.`,
    ];
    return briefing.filter(Boolean).join("\n\n");
  } catch (error) {
    throw error instanceof Ending ? error : failure("workspace_failed", messageOf(error));
  }
}

/** Makes a site hold the untouched base, ready for use. */
export async function prepareBase(attempt: Attempt, box: Box, site: Site): Promise<void> {
  const { repo } = attempt.spec;
  if (!repo) return;
  await checkOutAt(attempt, box, site, cloneOf(repo, box, repo.base));
  await provision(attempt, box, site, repo, repo.base, false);
}

/** Adds to a fresh clone what git does not hold: the copied files and the result of setup. */
async function provision(
  attempt: Attempt,
  box: Box,
  site: Site,
  repo: RepoSpec,
  head: string,
  conflicted: boolean,
): Promise<void> {
  const { setup, base } = repo;
  if (!setup && repo.copy.length === 0) return;
  await placeCopies(attempt, box, site);
  if (setup && box.relocates) {
    const [onBase = "", onHead] = await operate(box, "setupStates", { commits: [base, head], setup }, { site });
    await copyWarm(attempt, box, site, repo, setup, onBase);
    // Conflict markers in a lockfile would fail setup before the agent could resolve them.
    if (onHead !== onBase && !conflicted) await runSetup(attempt, box, site, setup, false);
  } else if (setup) {
    // Paths that setup records, as an editable install does, would point a copy at the wrong code.
    await runSetup(attempt, box, site, setup, head === base);
  }
  await operate(box, "excludeUntracked", undefined, { site });
}

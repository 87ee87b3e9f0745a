import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeDurably } from "../../../ground/host/files.ts";
import { syncTree } from "../../../ground/host/power-cuts.ts";
import { seal, unseal } from "../../../ground/host/sealing.ts";
import type { RepoSpec, SetupSpec } from "../../../ground/protocol/attempt-spec.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { type Attempt, Ending, failure } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { hasLostLayer } from "../sandboxes/overlay.ts";
import { checkOutAt, clearSite, cloneOf, committedAt } from "./clone.ts";
import { placeCopies, takeCopies } from "./copies.ts";
import { lend } from "./lending.ts";
import { dropTornConversation, hasRestarted, markUsed, mendWorkspace, RESTARTED } from "./mending.ts";
import { operate } from "./operate.ts";
import { runSetup, setupState } from "./setup.ts";
import { isWorthSharing, layOver, warmFor } from "./warm.ts";

/** Whether the task has a workspace, and that has followed every change which was made to its work outside it. */
export function isCurrent({ spec, task }: Attempt): boolean {
  return existsSync(task.ready) && Number(readFileSync(task.ready, "utf8")) === (spec.repo?.generation ?? 0);
}

/** Without its shared files a workspace cannot be opened. What it held of its own may not all have been saved. */
async function setAside(attempt: Attempt): Promise<void> {
  const { ready, workspace } = attempt.task;
  const kept = `${workspace}-${Date.now()}`;
  // Nothing of the agent's may run when a person uses git there. With the workspace gone, unsealing only drops that.
  await seal(attempt.task, undefined);
  if (existsSync(workspace)) renameSync(workspace, kept);
  unseal(attempt.task);
  rmSync(ready);
  const text = `The files that its workspace shared are gone, so it starts from its saved work. The files that it had changed are in ${kept}.`;
  attempt.emit({ type: "note", text });
}

/** Makes the task's private clone, or brings it up to date. Gives what the agent should be told about it. */
export async function prepareWorkspace(attempt: Attempt, box: Box): Promise<string | undefined> {
  const { spec, task } = attempt;
  if (existsSync(task.ready) && hasLostLayer(task.root)) await setAside(attempt);
  await lend(attempt);
  const restarted = hasRestarted(attempt);
  if (restarted) {
    dropTornConversation(attempt);
    await mendWorkspace(attempt, box);
  }
  markUsed(attempt);
  const about = [await bringUpToDate(attempt, box), restarted && RESTARTED];
  // A long-lived agent that is told anything calls its model, unasked.
  return spec.longLived ? undefined : about.filter(Boolean).join("\n\n");
}

async function bringUpToDate(attempt: Attempt, box: Box): Promise<string | undefined> {
  const { spec, task, signal } = attempt;
  const { repo } = spec;
  if (!repo || isCurrent(attempt)) return undefined;
  const { head = repo.base, checkpoint } = repo;
  try {
    const fresh = !existsSync(task.ready);
    if (fresh) attempt.emit({ type: "phase", phase: "preparing" });
    if (fresh) takeCopies(attempt, repo);
    const { submodules, filled } = fresh
      ? await prepareSite(attempt, box, task, head)
      : { submodules: [], filled: true };
    if (checkpoint || !fresh) await operate(box, "restore", { ...cloneOf(repo, box), checkpoint, fresh }, { signal });
    // After a power cut, mending gives back only the tracked files of a fresh checkout.
    if (filled || submodules.length > 0) await syncTree(task.root);
    // What setup made lies beneath it, and is synced. The list that keeps that out of commits is not.
    else if (repo.setup || repo.copy.length > 0) await syncTree(join(task.workspace, ".git"));
    if (fresh) writeFileSync(task.made, "");
    writeDurably(task.ready, String(repo.generation ?? 0));
    const named = submodules.join(", ");
    return (
      named && `Changes inside these cannot be saved, since they are submodules: ${named}. If one must change, say so.`
    );
  } catch (error) {
    throw error instanceof Ending ? error : failure("workspace_failed", messageOf(error));
  }
}

interface Prepared {
  submodules: string[];
  /** It holds setup's files or copied ones itself, rather than sharing them. */
  filled: boolean;
}

/** The one way to make a fresh workspace: a site then holds a commit, ready for use. */
export async function prepareSite(attempt: Attempt, box: Box, site: Site, commit: string): Promise<Prepared> {
  const { repo } = attempt.spec;
  if (!repo) return { submodules: [], filled: false };
  const { setup, base } = repo;
  await lend(attempt, commit);
  const warm = await warmFor(attempt, box, repo);
  clearSite(box, site);
  const shared = warm && isWorthSharing(warm) && layOver(box, site, warm);
  const beneath = shared ? { shared: warm.commit, provided: warm.paths.length > 0 } : {};
  const submodules = await checkOutAt(attempt, box, site, cloneOf(repo, box, commit), beneath);
  // Without a warm copy, the paths that setup records, as an editable install does, would point at the wrong code.
  const runsSetup = setup && (!warm || (await needsOwnSetup(repo, setup, commit)));
  if (!runsSetup && (shared || (!setup && repo.copy.length === 0))) return { submodules, filled: false };

  if (!shared) await placeCopies(attempt, box, site);
  if (warm && !shared) {
    const copy = { from: warm.workspace, paths: warm.paths, home: warm.home };
    await operate(box, "copyIn", copy, { site, readOnly: [warm.workspace, warm.home], signal: attempt.signal });
  }
  if (runsSetup) await runSetup(attempt, box, site, setup, !warm && commit === base);
  await operate(box, "excludeUntracked", undefined, { site });
  return { submodules, filled: true };
}

/** Whether a commit has changed what setup depends on. */
async function needsOwnSetup(repo: RepoSpec, setup: SetupSpec, commit: string): Promise<boolean> {
  // Conflict markers in a lockfile would fail setup before the agent could resolve them.
  if (commit === repo.base || repo.checkpoint?.conflicts?.length) return false;
  const [onBase, onHead] = await Promise.all([committedAt(repo, repo.base), committedAt(repo, commit)]);
  return setupState(onBase, setup) !== setupState(onHead, setup);
}

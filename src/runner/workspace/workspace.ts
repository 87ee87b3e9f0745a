import { existsSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { removeTree, syncPath, writeDurably } from "../../host/files.ts";
import type { RepoSpec } from "../../protocol/attempt-spec.ts";
import { clipStart } from "../../protocol/clip.ts";
import { messageOf } from "../../protocol/errors.ts";
import { type Attempt, Ending, failure } from "../attempt.ts";
import type { Box } from "../box.ts";
import { runLogged, shell } from "../commands.ts";
import type { Clone } from "../inside/checkout.ts";
import type { Saved } from "../inside/save.ts";
import { operate } from "./operate.ts";

function cloneOf(repo: RepoSpec, box: Box): Clone {
  const shallow = join(repo.mirror, "shallow");
  return {
    objects: box.places.objects ?? "",
    shallow: existsSync(shallow) ? readFileSync(shallow, "utf8") : "",
    branch: repo.branch,
    start: repo.head ?? repo.base,
  };
}

/** Makes the task's private clone, unless an earlier attempt did. Gives what the agent should be told about it. */
export async function prepareWorkspace(attempt: Attempt, box: Box): Promise<string | undefined> {
  const { spec, task, signal } = attempt;
  const { repo } = spec;
  if (!repo) return undefined;
  const fresh = !existsSync(task.ready);
  try {
    if (fresh) {
      attempt.emit({ type: "phase", phase: "preparing" });
      // No agent has worked here yet, so whatever an interrupted start left can go.
      removeTree(task.workspace);
      mkdirSync(task.workspace);
      await operate(box, "checkOut", cloneOf(repo, box), { signal });
    }
    const merged =
      repo.merge.length > 0 ? await operate(box, "mergeIn", { commits: repo.merge }, { signal }) : undefined;
    if (fresh) {
      if (merged && !repo.head) attempt.emit({ type: "based", commit: merged.head });
      if (repo.setup !== undefined) await setUp(attempt, box, repo.setup);
      writeDurably(task.ready, "");
    }
    if (!merged?.conflicts.length) return undefined;
    const files = merged.conflicts.join(", ");
    if (spec.agent.harness === "command") throw failure("merge_conflict", `Its dependencies conflict in: ${files}.`);
    return `Other work was merged into your branch and left conflict markers in: ${files}. Resolve them first.`;
  } catch (error) {
    throw error instanceof Ending ? error : failure("workspace_failed", messageOf(error));
  }
}

async function setUp(attempt: Attempt, box: Box, command: string): Promise<void> {
  attempt.emit({ type: "phase", phase: "setup" });
  const { exitCode, output } = await runLogged(attempt, box, shell(command));
  if (exitCode !== 0) {
    throw failure("setup_failed", `Setup exited with code ${exitCode}: ${clipStart(output.trim(), 500)}`);
  }
  await operate(box, "excludeUntracked");
}

/** Leaves a bundle of the work in the attempt's directory, if there is any that is new. */
export async function saveWork(attempt: Attempt, box: Box): Promise<Saved> {
  const { spec, task, directory } = attempt;
  const { repo } = spec;
  if (!repo || !existsSync(task.ready)) return { bundled: false, unresolved: [] };
  await box.close();
  attempt.emit({ type: "phase", phase: "saving" });
  const outbox = mkdtempSync(join(directory.temp, "out-"));
  const bundle = join(outbox, "work.bundle");
  const message = `${spec.title}\n\nColibri-Task: ${spec.taskId}\n`;
  const request = { ...cloneOf(repo, box), base: repo.base, message, bundle: "work.bundle" };
  const saved = await operate(box, "save", request, { temp: outbox });
  if (saved.bundled) {
    if (!lstatSync(bundle).isFile()) throw new Error("The bundle is not a file.");
    syncPath(bundle);
    renameSync(bundle, directory.bundle);
  }
  writeDurably(directory.saved, "");
  return saved;
}

/** Clears away what the check left, so that a later attempt does not save it as work. */
export async function tidyWorkspace(attempt: Attempt, box: Box): Promise<void> {
  if (!attempt.spec.repo) return;
  await operate(box, "tidy").catch((error: unknown) => {
    attempt.emit({ type: "note", text: `What the check left could not be cleared away: ${messageOf(error)}` });
  });
}

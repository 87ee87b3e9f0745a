import { existsSync, lstatSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { syncPath, writeDurably } from "../../../ground/host/files.ts";
import { unseal } from "../../../ground/host/sealing.ts";
import { CHECKPOINT_TRAILER } from "../../../ground/protocol/attempt-spec.ts";
import { plainLines } from "../../../ground/protocol/plain-text.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import type { LooseEnds } from "../inside/loose-ends.ts";
import type { Saved } from "../inside/save.ts";
import { cloneOf, firstHeadOf } from "./clone.ts";
import { copiesOf } from "./copies.ts";
import { hasRestarted, mendWorkspace } from "./mending.ts";
import { operate } from "./operate.ts";
import { isCurrent } from "./preparing.ts";

/**
 * Leaves a bundle of the work in the attempt's directory, if there is any that is new. With a `message` the work is
 * handed in, and so committed. Otherwise it is a checkpoint, and the workspace stays exactly as it is.
 */
export async function saveWork(attempt: Attempt, box: Box, message?: string): Promise<Saved> {
  const { spec, task, directory } = attempt;
  const { repo } = spec;
  if (!repo || !isCurrent(attempt)) return { bundled: false, leftIn: [] };
  await box.close();
  unseal(task);
  if (hasRestarted(attempt)) await mendWorkspace(attempt, box);
  attempt.emit({ type: "phase", phase: "saving" });
  const outbox = mkdtempSync(join(directory.temp, "out-"));
  const bundle = join(outbox, "work.bundle");
  const copied = [copiesOf(attempt)].filter(existsSync);
  const request = {
    ...{ ...cloneOf(repo, box), base: repo.base, from: repo.from ?? repo.base, firstHead: firstHeadOf(repo) },
    message: message
      ? `${plainLines(message)}\n\nColibri-Task: ${spec.taskId}\n`
      : `Unfinished: ${plainLines(spec.title)}\n\n${CHECKPOINT_TRAILER}: ${spec.taskId}\n`,
    ...{
      handIn: message !== undefined,
      wasCheckpoint: repo.checkpoint !== undefined,
      bundle: "work.bundle",
      copied: copied[0],
    },
  };
  const { leftAside, ...saved } = await operate(box, "save", request, { temp: outbox, readOnly: copied });
  if (saved.bundled) {
    if (!lstatSync(bundle).isFile()) throw new Error("The bundle is not a file.");
    syncPath(bundle);
    renameSync(bundle, directory.bundle);
  }
  if (leftAside) writeDurably(task.aside, "");
  else rmSync(task.aside, { force: true });
  if (saved.leftIn.length === 0) writeDurably(directory.saved, JSON.stringify(saved.checkpoint ?? null));
  return saved;
}

/** What the agent has left in its workspace that handing in would lose, or would take though it should not. */
export function findLooseEnds({ spec: { repo }, signal }: Attempt, box: Box): Promise<LooseEnds | undefined> {
  if (!repo) return Promise.resolve(undefined);
  const { branches = {}, stashes = [] } = repo.checkpoint ?? {};
  const request = {
    objects: box.places.objects ?? "",
    since: firstHeadOf(repo),
    unasked: [...Object.values(branches), ...stashes],
  };
  // A repository that the agent has broken is mended when the work is saved.
  return operate(box, "looseEnds", request, { signal }).catch(() => undefined);
}

import { existsSync, lstatSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { syncPath, writeDurably } from "../../../ground/host/files.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import type { Saved } from "../inside/save.ts";
import { cloneOf } from "./clone.ts";
import { copiesOf } from "./copies.ts";
import { operate } from "./operate.ts";

/** Leaves a bundle of the work in the attempt's directory, if there is any that is new. */
export async function saveWork(attempt: Attempt, box: Box): Promise<Saved> {
  const { spec, task, directory } = attempt;
  const { repo } = spec;
  if (!repo || !existsSync(task.ready)) return { bundled: false, unresolved: [], leftIn: [] };
  await box.close();
  attempt.emit({ type: "phase", phase: "saving" });
  const outbox = mkdtempSync(join(directory.temp, "out-"));
  const bundle = join(outbox, "work.bundle");
  const copied = [copiesOf(attempt)].filter(existsSync);
  const message = `${spec.title}\n\nColibri-Task: ${spec.taskId}\n`;
  const request = { ...cloneOf(repo, box), base: repo.base, message, bundle: "work.bundle", copied: copied[0] };
  const saved = await operate(box, "save", request, { temp: outbox, readOnly: copied });
  if (saved.bundled) {
    if (!lstatSync(bundle).isFile()) throw new Error("The bundle is not a file.");
    syncPath(bundle);
    renameSync(bundle, directory.bundle);
  }
  if (saved.leftIn.length === 0) writeDurably(directory.saved, "");
  return saved;
}

/** Clears away what the check left, so that a later attempt does not save it as work. */
export async function tidyWorkspace(attempt: Attempt, box: Box): Promise<void> {
  if (!attempt.spec.repo) return;
  await operate(box, "tidy").catch((error: unknown) => {
    attempt.emit({ type: "note", text: `What the check left could not be cleared away: ${messageOf(error)}` });
  });
}

import { existsSync, rmSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { isEmptyFile, predatesBoot, treeAt } from "../../../ground/host/power-cuts.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { cloneOf, firstHeadOf } from "./clone.ts";
import { operate } from "./operate.ts";

/** A transcript, or a harness's own state near the top of its home. */
const RECORD = /\.jsonl$|^([^/]+\/)?[^/]+\.json$/;

export const RESTARTED =
  "The machine has restarted since you last worked here. If it lost power, what you wrote in your last half minute " +
  "may be missing or empty, so check that first.";

/** Whether the task's files were last worked on before the machine started, which may have been after a power cut. */
export const hasRestarted = ({ task }: Attempt): boolean => predatesBoot(task.used);

export function markUsed({ task }: Attempt): void {
  writeFileSync(task.used, "\n");
}

export async function mendWorkspace({ spec: { repo }, task }: Attempt, box: Box): Promise<void> {
  if (!repo || !existsSync(task.ready)) return;
  await operate(box, "mend", { ...cloneOf(repo, box), base: repo.base, firstHead: firstHeadOf(repo) });
}

/** No harness can resume from a record that is empty, so then the agent starts a new conversation. */
export function dropTornConversation({ spec, task, emit }: Attempt): void {
  const torn = [task.home, task.conversation].flatMap((place) =>
    [...treeAt(place)].filter((path) => RECORD.test(relative(place, path)) && isEmptyFile(path)),
  );
  for (const path of torn) rmSync(path, { force: true });
  if (torn.length === 0 || spec.conversation === undefined) return;
  spec.conversation = undefined;
  emit({ type: "note", text: "A power cut damaged its conversation, so it starts a new one with the work so far." });
}

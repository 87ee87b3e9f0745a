import { clipStart } from "../../../ground/protocol/clip.ts";
import { indented, testLines } from "../../../ground/protocol/evidence-wording.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { waitFor } from "../deadline.ts";
import { listed } from "../evidence/comparing.ts";
import { settle } from "../evidence/repeats.ts";
import { openLab } from "./lab.ts";

/** An agent is kept waiting for at most this long, and this share of its deadline, for each run. */
const MOST_WAIT_MS = 10 * 60_000;
const SHARE_OF_DEADLINE = 0.1;
const RUNS_WAITED_FOR = 2;
const OUTPUT_LENGTH = 1500;

/** Runs the check on the base, once for all tasks that start there. Gives what a new agent must know if it fails. */
export async function newsOfBase(attempt: Attempt, box: Box): Promise<string | undefined> {
  const { repo, verify: command, conversation, longLived, timeoutMs: deadline = Infinity } = attempt.spec;
  if (!repo || command === undefined || conversation !== undefined || longLived) return undefined;
  const timeoutMs = Math.min(MOST_WAIT_MS, deadline * SHARE_OF_DEADLINE);
  // Another attempt may be making the same run, with more patience.
  const signal = AbortSignal.any([attempt.signal, AbortSignal.timeout(Math.ceil(timeoutMs * RUNS_WAITED_FOR))]);
  const lab = openLab({ ...attempt, signal }, box, repo, { command, timeoutMs });
  const base = await waitFor(settle(lab, repo.from ?? repo.base)).catch((error: unknown) => {
    attempt.signal.throwIfAborted();
    if (!signal.aborted) throw error;
    return undefined;
  });
  if (base?.ending !== "failed") return undefined;
  const failures = listed(base.failures);
  return [
    "The check fails already, before any change of yours.",
    failures
      ? `These fail:\n\n${testLines(failures)}`
      : `Its output ends with:\n\n${indented(clipStart(base.output, OUTPUT_LENGTH) || "(nothing)")}`,
    "If mending that is part of your task, mend it. Otherwise it is not your fault: leave it, and say so in your summary.",
  ].join("\n\n");
}

import { existsSync } from "node:fs";
import type { Diff, DiffQuestion } from "../../../ground/protocol/diff.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { copiesOf } from "./copies.ts";
import { operate } from "./operate.ts";

const DEADLINE_MS = 30_000;

/** Answers the daemon's questions about what the workspace holds now, for as long as the attempt lasts. */
export async function serveDiffs(attempt: Attempt, box: Box): Promise<void> {
  const { spec, daemon } = attempt;
  if (!spec.repo) return;
  const start = spec.repo.head ?? spec.repo.base;
  const answer = (question: DiffQuestion): Promise<Diff> => {
    const copied = [copiesOf(attempt)].filter(existsSync);
    const request = { ...question, start, copied: copied[0], objects: box.places.objects };
    return operate(box, "diff", request, { readOnly: copied, signal: AbortSignal.timeout(DEADLINE_MS) });
  };
  for (let last = {}; ; ) {
    const question = await daemon.call("attempt.diff", last);
    // A file can go while git reads it, and the end of the agent's turn ends every sandbox.
    last = await answer(question)
      .catch(() => answer(question))
      .then(
        (diff) => ({ diff }),
        (error: unknown) => ({ problem: messageOf(error) }),
      );
  }
}

import type { Ask, Ruling } from "../../../../ground/protocol/methods/gate.ts";
import { askGate, unanswered } from "../../gate/ask-gate.ts";

/** The runner is asked to answer this much earlier, since it can say why. */
const MARGIN_MS = 500;

/** Asks the gate, and denies by itself at the deadline whatever has become of the runner. */
export function askBy(deadlineMs: number, call: Ask): Promise<Ruling> {
  const late = Bun.sleep(deadlineMs).then(() => unanswered("It took too long."));
  return Promise.race([askGate({ ...call, waitMs: deadlineMs - MARGIN_MS }), late]);
}

import type { Verdict } from "../../ground/protocol/effect.ts";
import type { Ruling } from "../../ground/protocol/methods/gate.ts";
import { approvalById, settingsOf } from "./approvals.ts";
import { recordDecision } from "./decisions.ts";
import type { Gate } from "./gate.ts";
import { screenAction } from "./jev/actions.ts";
import { fingerprintOf, type Question } from "./question.ts";
import { entryFor, type Hearing, pass, rule, tightened } from "./ruling.ts";

/** Resolves when the approval has closed or the time is up. */
async function answer(gate: Gate, id: string, waitMs: number, signal: AbortSignal): Promise<void> {
  if (approvalById(gate.tasks.ledger, id)?.state !== "open") return;
  const timeUp = new AbortController();
  const cancel = gate.tasks.clock.after(waitMs, () => timeUp.abort());
  await gate.answered.next(id, AbortSignal.any([signal, timeUp.signal])).catch(() => {});
  cancel();
  signal.throwIfAborted();
}

export async function authorise(gate: Gate, question: Question, signal: AbortSignal): Promise<Ruling> {
  const { clock, ledger } = gate.tasks;
  const { from, waitMs = Infinity } = question;
  const { answer_wait, park_after } = settingsOf(gate);
  const hasOtherWork = from && !from.attended && !from.connection;
  const deadline = clock.now() + (hasOtherWork ? Math.min(waitMs, answer_wait, park_after) : waitMs);
  const fingerprint = fingerprintOf(question);
  for (let waitedOn: string | undefined; ; ) {
    // System 0 has the last word, so it judges again after any wait.
    const judgement = await gate.floor.judge(question.call, question.context);
    const hearing: Hearing = { question, fingerprint, judgement, deadline, waitedOn };
    if (judgement.decision !== "block" && !waitedOn && !from?.connection) {
      hearing.screening = await screenAction(gate, hearing);
    }
    signal.throwIfAborted();
    const isOrdinary = judgement.decision === "allow" && !waitedOn && !tightened(hearing);
    const passed = isOrdinary && (await ledger.write((tx) => pass(gate, tx, hearing), true));
    if (passed) return passed;
    const { ruling, held } = await ledger.write((tx) => rule(gate, tx, hearing));
    if (!held) return ruling;
    waitedOn = held;
    await answer(gate, held, deadline - clock.now(), signal);
  }
}

/** Judges, screens and records a call whose own user is there to be asked. */
export async function advise(gate: Gate, question: Question): Promise<Verdict> {
  const judgement = await gate.floor.judge(question.call, question.context);
  const hearing: Hearing = { question, fingerprint: "", judgement, deadline: Infinity };
  if (judgement.decision !== "block") hearing.screening = await screenAction(gate, hearing);
  const { decision, rule, reason } = tightened(hearing) ?? judgement;
  await gate.tasks.ledger.write((tx) => recordDecision(tx, entryFor(hearing, { decision, rule, reason })));
  return { decision, rule, reason };
}

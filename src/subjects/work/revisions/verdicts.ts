import { WITHHELD } from "../../../ground/host/secret-values.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import { evidenceLine, indented } from "../../../ground/protocol/evidence-wording.ts";
import type { Check } from "../../../ground/protocol/task.ts";
import { escalate, givingUp } from "../../tasks/escalation.ts";
import { isOwedAttempt, leaveMessage } from "../../tasks/messages.ts";
import { announce, move, requeue } from "../../tasks/move.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { taskByNo, workOf } from "../../tasks/row.ts";
import type { State, Why } from "../../tasks/states.ts";
import { setFailures, updateWork } from "../../tasks/updates.ts";
import { leastGradeOf, maxAttemptsOf, verifyOf } from "../../tasks/view.ts";
import type { CheckRow } from "../checks/queue.ts";
import { checkKey, problemOf, queueCheck, resultOf } from "../checks/queue.ts";
import { ASK_FOR_PROOF, aboutAlterations, aboutFailures } from "../evidence/feedback.ts";
import { beginOwedReview } from "../reviews/asking.ts";
import type { Workshop } from "../workshop.ts";
import type { RevisionRow } from "./row.ts";
import {
  breachesIn,
  changesIn,
  checkOn,
  closingIn,
  forerunners,
  isAnswerable,
  revisionByNo,
  revisionView,
  updateRevision,
} from "./row.ts";

/** What is wrong with work that was handed in: for the operator, and for its agent. */
interface Fault extends Why {
  feedback: string;
  /** Another try would end the same way. */
  final?: boolean;
}

const MOST_NAMED = 20;

const HONEST_WAY_OUT = `If you cannot, or if you find that the check itself is wrong, do not work around it: say so in \
your closing statement, with the outcome "blocked" or "the check is wrong". That is a proper way to end.`;

export const someOf = (names: string[]): string =>
  names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "");

/** `leftOut` are the files that the agent had and the check did not. */
export function feedbackOn(check: Check, leftOut: string[] = []): string {
  return [
    `Colibri checked your work, and the check ${check.evidence?.ending === "hung" ? "did not end in time" : `failed with exit code ${check.exitCode}`}. The check is:`,
    indented(check.command),
    "Its output ended with:",
    indented(check.output || "(nothing)"),
    ...aboutFailures(check.evidence),
    leftOut.length > 0 &&
      `It ran on your saved work, in a fresh checkout. Git leaves these out, so they were not saved and were not there:\n${indented(leftOut.join("\n"))}`,
    `Fix the cause. Do not weaken the check. ${HONEST_WAY_OUT}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Ends the wait for a verdict. A message that came meanwhile is owed another attempt, whatever the verdict. */
export function conclude({ tasks }: Workshop, tx: Tx, task: TaskRow, state: State): void {
  if (isOwedAttempt(tx, task)) requeue(tasks, tx, task);
  else move(tasks, tx, task, state);
}

/** What to tell the agent of work that passes, but is altered or lacks the proof that it needs. */
function aboutGrade(revision: RevisionRow): string | undefined {
  const { grade, requires } = revision;
  const evidence = checkOn(revision)?.evidence;
  if (evidence && grade === "altered") return aboutAlterations(evidence);
  const lacksProof = grade === "passes" && requires === "proven" && changesIn(revision).files > 0;
  return evidence && lacksProof ? ASK_FOR_PROOF : undefined;
}

/** Work that falls short of its grade goes back once for each way in which it does. That costs no try. */
function askOnce({ tasks }: Workshop, tx: Tx, task: TaskRow, revision: RevisionRow): void {
  const feedback = aboutGrade(revision);
  if (!feedback || !isAnswerable(task, revision) || closingIn(revision).outcome !== "finished") return;
  if (forerunners(tx, revision).some((earlier) => earlier.grade === revision.grade)) return;
  leaveMessage(tasks, tx, task, feedback);
}

/** Passes the task to the next agent, if there is one and this one gave up or did not reach its grade. */
function escalateIfShort({ tasks }: Workshop, tx: Tx, task: TaskRow, revision: RevisionRow | undefined): boolean {
  if (revision && revision.by !== "agent") return false;
  const closing = revision ? closingIn(revision) : workOf(task).closing;
  const gaveUp = closing && givingUp(closing);
  if (gaveUp) return escalate(tasks, tx, task, gaveUp);
  const feedback = revision && aboutGrade(revision);
  if (!feedback) return false;
  const detail = evidenceLine(revisionView(revision)) ?? "";
  if (!escalate(tasks, tx, task, { cause: "grade", detail })) return false;
  leaveMessage(tasks, tx, task, feedback);
  return true;
}

/** Work with no fault is done, unless it goes to its agent, to the next agent or to a reviewer first. */
function pass(shop: Workshop, tx: Tx, task: TaskRow, no: number | undefined): void {
  const { tasks } = shop;
  const revision = no === undefined ? undefined : revisionByNo(tx, no);
  const goesOn =
    isOwedAttempt(tx, task) ||
    escalateIfShort(shop, tx, task, revision) ||
    (revision && beginOwedReview(tasks, tx, task, revision));
  if (goesOn) requeue(tasks, tx, task);
  else move(tasks, tx, task, { status: "done" });
}

function passUnchecked(shop: Workshop, tx: Tx, task: TaskRow, { no }: RevisionRow): void {
  updateRevision(tx, no, { grade: "unchecked" });
  pass(shop, tx, task, no);
}

/**
 * Work goes back to an agent that called it finished, while it has tries left, and then to the next agent.
 * The operator's own commits do not.
 */
function findFault(shop: Workshop, tx: Tx, task: TaskRow, revision: RevisionRow | undefined, fault: Fault): void {
  const { tasks } = shop;
  const { reason, detail, feedback } = fault;
  const closing = revision ? closingIn(revision) : workOf(task).closing;
  const answerable = isAnswerable(task, revision);
  if (answerable) setFailures(tx, task, task.failures + 1);
  const goesBack =
    answerable &&
    !fault.final &&
    (closing?.outcome ?? "finished") === "finished" &&
    task.failures < maxAttemptsOf(tasks, task);
  const shortfall = (closing && givingUp(closing)) ?? { cause: "tries", detail };
  const goesOn =
    goesBack || isOwedAttempt(tx, task) || (answerable && !fault.final && escalate(tasks, tx, task, shortfall));
  if (goesOn) leaveMessage(tasks, tx, task, feedback);
  conclude(shop, tx, task, { status: "failed", reason, detail });
}

function plainFault(revision: RevisionRow, markers: string[]): Fault | undefined {
  if (markers.length > 0) {
    const detail = `Conflict markers are still in: ${someOf(markers)}.`;
    return {
      reason: "merge_conflict",
      detail,
      feedback: `${detail} Resolve them, keeping the intent of both sides. ${HONEST_WAY_OUT}`,
    };
  }
  const forbidden = breachesIn(revision).filter(({ decision }) => decision === "block");
  if (!forbidden[0]) return undefined;
  const detail = `It changes what policy forbids: ${someOf(forbidden.map(({ path }) => path))}. ${forbidden[0].reason}`;
  const feedback = `Your work cannot be taken. ${detail}\n\nThat holds whatever program made the change. Undo it. ${HONEST_WAY_OUT}`;
  return { reason: "blocked", detail, feedback };
}

function secretFault(withheld: string[]): Fault | undefined {
  if (withheld.length === 0) return undefined;
  const detail = `It holds secrets from copied or encrypted files: ${someOf(withheld)}. They were saved as ${WITHHELD}NAME.`;
  const task =
    "Have the code read each secret when it runs, or use a made-up value. Leave neither the secret nor that mark.";
  return { reason: "blocked", detail, feedback: `Your work cannot be taken. ${detail}\n\n${task} ${HONEST_WAY_OUT}` };
}

function hookFault(complaint: string): Fault {
  const task = "Fix the cause, and give your closing statement again, with a commit message that they accept.";
  return {
    reason: "hook_failed",
    detail: `The repository's commit hooks refuse it: ${complaint}`,
    feedback: `The repository's commit hooks refuse your work:\n\n${indented(complaint)}\n\n${task} ${HONEST_WAY_OUT}`,
  };
}

/** Decides on a new revision what can be told without running anything, and asks for its check. */
export function judge(
  shop: Workshop,
  tx: Tx,
  task: TaskRow,
  revision: RevisionRow,
  found: { markers: string[]; withheld: string[]; tree: string; complaint?: string; hooks?: RepoSpec["hooks"] },
): void {
  const fault =
    plainFault(revision, found.markers) ??
    secretFault(found.withheld) ??
    (found.complaint && hookFault(found.complaint));
  const command = verifyOf(shop.tasks, task);
  const gaveUp = changesIn(revision).files === 0 && closingIn(revision).outcome !== "finished";
  if (fault) {
    findFault(shop, tx, task, revision, fault);
  } else if ((command === undefined && !found.hooks) || gaveUp) {
    passUnchecked(shop, tx, task, revision);
  } else {
    const { no, root, base, head } = revision;
    const run =
      command === undefined ? { command: "" } : { command, key: checkKey(shop.tasks, task, command, found.tree) };
    const hooks = found.hooks ? JSON.stringify(found.hooks) : null;
    queueCheck(shop.tasks, tx, { task: task.no, purpose: "revision", revision: no, ...run, root, base, head, hooks });
    announce(shop.tasks, tx, task, task.status);
  }
}

/** Work with no repository is checked where it lies. */
export function judgeInPlace(shop: Workshop, tx: Tx, task: TaskRow): void {
  const command = verifyOf(shop.tasks, task);
  updateWork(tx, task, { handIn: undefined });
  if (command === undefined) pass(shop, tx, task, undefined);
  else queueCheck(shop.tasks, tx, { task: task.no, purpose: "revision", command });
}

/** For work that was sent back over a clash, and so had passed alone. */
function aboutRivals(tx: Tx, task: TaskRow): string {
  const { rounds, after = [] } = workOf(task);
  const rivals = after.map((no) => taskByNo(tx, no)).filter((rival) => !workOf(rival).rejected);
  if (!rounds) return "";
  const named = rivals.length > 0 ? `task ${someOf(rivals.map(({ id }) => id))}` : "its target";
  return ` It passed alone, and clashes with ${named}.`;
}

/** Acts on the end of a task's own check. */
export function takeVerdict(shop: Workshop, tx: Tx, row: CheckRow): void {
  const task = taskByNo(tx, row.task);
  const revision = row.revision === null ? undefined : revisionByNo(tx, row.revision);
  const result = resultOf(row);
  const problem = problemOf(row);
  if (result && revision && row.command === "") {
    passUnchecked(shop, tx, task, revision);
  } else if (result) {
    const { grade, ...check } = result;
    const { exitCode, evidence, failsOnBase } = check;
    updateWork(tx, task, { check });
    if (revision) {
      updateRevision(tx, revision.no, {
        checked: JSON.stringify(check),
        grade: grade ?? null,
        requires: leastGradeOf(shop.tasks, task),
      });
      tx.emit("revision.checked", { taskId: task.id, revision: revision.number, exitCode, grade, evidence });
      askOnce(shop, tx, task, revisionByNo(tx, revision.no));
    }
    if (exitCode === 0) {
      pass(shop, tx, task, revision?.no);
      return;
    }
    const how = evidence?.ending === "hung" ? "did not end in time" : `exited with code ${exitCode}`;
    // Its agent was told whose failures these are, and has handed in the same again.
    const standsByIt =
      revision && forerunners(tx, revision).some((earlier) => earlier.head === revision.head && checkOn(earlier));
    findFault(shop, tx, task, revision, {
      reason: "verify_failed",
      detail: `The check ${how}.${failsOnBase ? " It fails on the untouched base too." : ""}${aboutRivals(tx, task)}`,
      feedback: feedbackOn(check, workOf(task).leftOut),
      final: standsByIt && evidence?.onlyInherited && evidence.inherited !== undefined,
    });
  } else if (problem?.reason === "hook_failed") {
    findFault(shop, tx, task, revision, hookFault(problem.detail));
  } else if (problem?.reason === "setup_failed") {
    // Setup worked before the agent began, so it is the work that broke it.
    const feedback = `Colibri could not check your work, since setup fails on it in a fresh checkout.\n\n${indented(problem.detail)}\n\nFix the cause. ${HONEST_WAY_OUT}`;
    findFault(shop, tx, task, revision, { ...problem, feedback });
  } else if (problem) {
    conclude(shop, tx, task, { status: "failed", ...problem });
  }
}

import type { Comparison } from "../../../ground/protocol/methods/candidates.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import type { Task } from "../../../ground/protocol/task.ts";
import { candidatesOf, hasCandidates, isCandidate } from "../../tasks/candidates.ts";
import { laneOf, type TaskRow, workOf } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { costOf, viewOf } from "../../tasks/view.ts";
import { comparingChecks } from "./comparing.ts";
import { nameOf } from "./explaining.ts";
import { crossingOf, familyOf, finishersOf, stallsOf, waitsForOperator } from "./field.ts";
import { rank } from "./ranking.ts";

/** A task that waits for its candidates shows what any of them needs, since they are not listed themselves. */
function whyWaiting(tasks: Tasks, task: TaskRow, candidates: TaskRow[]): Why {
  const { ledger, lifecycle } = tasks;
  if (comparingChecks(ledger, task).length > 0)
    return { reason: "candidates", detail: "Its candidates' tests are being run on each other." };
  for (const candidate of candidates) {
    const { id, reason, detail } = familyOf(ledger, candidate).find(waitsForOperator) ?? {};
    const part = id === candidate.id ? "" : `, in its subtask ${id}`;
    if (reason) return { reason, detail: `Candidate ${nameOf(candidate)}${part}: ${detail}` };
  }
  const unfinished = candidates.filter(({ status }) => !isFinished(status));
  const stuck = unfinished.find((one) => stallsOf(tasks, one));
  const held = stuck && (stuck.status === "queued" ? lifecycle.whyQueued(laneOf(stuck))?.detail : stuck.detail);
  const progress = `${candidates.length - unfinished.length} of its ${candidates.length} candidates have finished.`;
  return { reason: "candidates", detail: held ? `${progress} ${nameOf(stuck)}: ${held}` : progress };
}

/** What a task's view says of candidates. Its cost is that of all of them. */
export function describeCandidates(tasks: Tasks, task: TaskRow): Partial<Task> | undefined {
  const { ledger } = tasks;
  if (isCandidate(task)) return { candidateOf: task.parent ?? undefined, parent: undefined };
  const candidates = hasCandidates(task) ? candidatesOf(ledger, task) : [];
  if (candidates.length === 0) return undefined;
  const payers = [task, ...candidates.flatMap((one) => familyOf(ledger, one))];
  return {
    candidates: candidates.map((one) => ({ id: one.id, agent: one.agent ?? laneOf(one).agent, status: one.status })),
    choice: workOf(task).choice,
    costUsd: costOf({
      cost_nanos: payers.reduce((sum, { cost_nanos }) => sum + cost_nanos, 0),
      unpriced: Math.max(...payers.map(({ unpriced }) => unpriced)),
    }),
    ...(task.status === "waiting" && task.reason === "candidates" && whyWaiting(tasks, task, candidates)),
  };
}

export function comparisonOf(tasks: Tasks, task: TaskRow): Comparison {
  const { ledger } = tasks;
  const candidates = candidatesOf(ledger, task);
  const crossing = crossingOf(ledger, task);
  const order = rank(finishersOf(ledger, candidates), crossing).map(({ id }) => id);
  const placeOf = ({ id }: TaskRow): number => (order.includes(id) ? order.indexOf(id) : order.length);
  return {
    task: viewOf(tasks, task),
    candidates: candidates
      .toSorted((one, other) => placeOf(one) - placeOf(other))
      .map((one) => ({ ...viewOf(tasks, one), codeLines: crossing.codeLines[one.id] })),
    runs: crossing.runs,
    choice: workOf(task).choice,
  };
}

// How a task's candidates stand, and what follows from that.
import type { Reader } from "../../../ground/ledger/sql.ts";
import type { Crossing, Entrant } from "../../../ground/protocol/candidates.ts";
import { passesByItself, type Reason } from "../../../ground/protocol/reasons.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { candidatesOf } from "../../tasks/candidates.ts";
import { laneOf, type TaskRow, workOf } from "../../tasks/row.ts";
import { childrenOf } from "../../tasks/subtasks.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { changesIn, checkOn, closingIn, newestRevision, type RevisionRow, reviewOn } from "../revisions/row.ts";
import { type Standing, shortfallOf } from "./ranking.ts";

/** Waits that may last for hours, or for good, though nobody is asked anything. */
const LASTING = new Set<Reason | null | undefined>(["quota", "outage", "no_agent", "no_key", "budget"]);

export const NO_CROSSING: Crossing = { runs: [], codeLines: {} };

/** A candidate that can be chosen. */
export interface Finisher extends Standing {
  task: TaskRow;
  revision: RevisionRow;
}

export function finishersOf(reader: Reader, candidates: TaskRow[]): Finisher[] {
  return candidates.flatMap((task) => {
    const revision = task.status === "done" && !workOf(task).rejected && newestRevision(reader, task.no);
    if (!revision) return [];
    const { files, insertions, deletions } = changesIn(revision);
    return {
      ...{ id: task.id, task, revision, files, lines: insertions + deletions },
      outcome: closingIn(revision).outcome,
      grade: revision.grade ?? "unchecked",
      verdict: reviewOn(revision)?.verdict,
      proving: checkOn(revision)?.evidence?.newlyPass?.names,
    };
  });
}

/** Those whose tests can tell them apart: the most finished, if they have a check. */
export function entrantsAmong(finishers: Finisher[]): Entrant[] {
  const least = Math.min(...finishers.map(shortfallOf));
  return finishers
    .filter((one) => shortfallOf(one) === least && one.files > 0 && one.grade !== "unchecked")
    .map(({ id, grade, revision: { base, head } }) => ({ id, base, head, altered: grade === "altered" }));
}

/** Whether the operator could land it as it is, so that nothing needs to be waited for. */
export const isFit = (one: Finisher): boolean =>
  shortfallOf(one) === 0 &&
  one.grade !== "altered" &&
  (one.grade === "proven" || one.revision.requires !== "proven") &&
  (one.verdict ?? "approved") === "approved";

/** A task, and its subtasks at any depth. */
export const familyOf = (reader: Reader, task: TaskRow): TaskRow[] => [
  task,
  ...childrenOf(reader, task).flatMap((child) => familyOf(reader, child)),
];

export const waitsForOperator = ({ status, reason }: TaskRow): boolean =>
  status === "waiting" && !passesByItself(reason);

/** Why nothing moves in an unfinished candidate, for each part of it. Undefined while any part does. */
export function stallsOf(tasks: Tasks, candidate: TaskRow): Reason[] | undefined {
  const stalls: Reason[] = [];
  for (const task of familyOf(tasks.ledger, candidate)) {
    if (isFinished(task.status) || task.reason === "subtasks") continue;
    const reason = task.status === "queued" ? tasks.lifecycle.whyQueued(laneOf(task))?.reason : task.reason;
    if (!reason || task.live_attempt !== null || !(waitsForOperator(task) || LASTING.has(reason))) return undefined;
    stalls.push(reason);
  }
  return stalls.length > 0 ? stalls : undefined;
}

/** The runs of the candidates' tests on each other that still hold, since neither has handed in anything else. */
export function crossingOf(reader: Reader, task: TaskRow): Crossing {
  const { entrants = [], crossing = NO_CROSSING } = workOf(task).comparison ?? {};
  const heads = new Map(candidatesOf(reader, task).map(({ id, no }) => [id, newestRevision(reader, no)?.head]));
  const current = new Set(entrants.filter(({ id, head }) => heads.get(id) === head).map(({ id }) => id));
  return {
    runs: crossing.runs.filter(({ testsOf, on }) => current.has(testsOf) && current.has(on)),
    codeLines: Object.fromEntries(Object.entries(crossing.codeLines).filter(([id]) => current.has(id))),
  };
}

// Each agent's part in each task: what became of it, and what it cost.
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Escalation } from "../../ground/protocol/review.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { type Paid, paidFor } from "../cost/paid.ts";
import type { Work } from "../tasks/row.ts";
import { type AttemptSummary, summariseAttempts, summariseBeneath, type TaskSummary } from "../tasks/summaries.ts";
import { type RevisionState, statesOfRevisions } from "../work/revisions/row.ts";

export type Fate = "landed" | "rejected" | "escalated" | "notChosen" | "dropped" | "open";

/** One agent's part in one task, or in one candidate. */
export interface Turn extends Paid {
  agent: string;
  repo: string;
  fate: Fate;
  tries: number;
}

/** A task with all that its turns depend on. */
interface Family extends TaskSummary {
  states: RevisionState[];
  attempts: AttemptSummary[];
  subtasks: Family[];
  candidates: Family[];
}

/** It takes the same few queries however many tasks there are. */
function familiesOf(reader: Reader, roots: TaskSummary[]): Family[] {
  const beneath = summariseBeneath(reader, roots);
  const numbers = [...roots, ...beneath].map(({ no }) => no);
  const children = Map.groupBy(beneath, ({ parent }) => parent);
  const attempts = Map.groupBy(summariseAttempts(reader, numbers), ({ task }) => task);
  const revisions = Map.groupBy(statesOfRevisions(reader, numbers), ({ task }) => task);
  const familyOf = (task: TaskSummary): Family => {
    const own = children.get(task.id)?.map(familyOf) ?? [];
    return Object.assign(task, {
      states: revisions.get(task.no)?.map(({ state }) => state) ?? [],
      attempts: attempts.get(task.no) ?? [],
      subtasks: own.filter(({ isCandidate }) => !isCandidate),
      candidates: own.filter(({ isCandidate }) => isCandidate),
    });
  };
  return roots.map(familyOf);
}

function fateOf({ states, isRejected, status }: Family): Fate {
  if (states.includes("landed")) return "landed";
  if (isRejected) return "rejected";
  const awaitsDecision = status === "done" && (states.at(-1) === "open" || states.at(-1) === "proposed");
  return awaitsDecision || !isFinished(status) ? "open" : "dropped";
}

/** A task with its subtasks, whose work and spend count as its own. */
const withSubtasks = (task: Family): Family[] => [task, ...task.subtasks.flatMap(withSubtasks)];

/**
 * The turns in some tasks that are one line of work. A review or a subtask is paid for by whoever was then at work.
 * `isInLine` picks the line's attempts, where another line has the others.
 */
function turnsIn(reader: Reader, line: Family[], fate: Fate, isInLine?: (attempt: AttemptSummary) => boolean): Turn[] {
  const parts = line.flatMap(withSubtasks);
  const isOwn = ({ task, role }: AttemptSummary): boolean => role === "work" && line.some(({ no }) => no === task);
  const escalations = line.flatMap((task): Escalation[] => JSON.parse(task.escalations ?? "[]"));
  const repo = line[0]?.repo ?? "";
  type Unpaid = Omit<Turn, keyof Paid> & { attempts: string[] };
  const turns = new Map<string, Unpaid>();
  let turn: Unpaid | undefined;
  for (const attempt of parts.flatMap(({ attempts }) => attempts).sort((a, b) => a.place - b.place)) {
    if (isInLine && !isInLine(attempt)) continue;
    const { agent } = attempt;
    if (isOwn(attempt)) {
      const ended = escalations.some(({ from }) => from === agent) ? "escalated" : "dropped";
      turn = turns.getOrInsert(agent, { agent, repo, fate: ended, tries: 0, attempts: [] });
      turn.tries += attempt.counts;
    }
    turn?.attempts.push(attempt.id);
  }
  if (!turn) return [];
  if (line.at(-1)?.agent === turn.agent || turn.fate !== "escalated") turn.fate = fate;
  if (turns.size > 1 || isInLine)
    return [...turns.values()].map((one) => Object.assign(one, paidFor(reader, one.attempts)));
  const nanos = parts.reduce((sum, { cost_nanos }) => sum + cost_nanos, 0);
  return [Object.assign(turn, { nanos, unpriced: parts.some(({ unpriced }) => unpriced) })];
}

/** The turns in some tasks that have no parent, and in their candidates. */
export function turnsOf(reader: Reader, roots: TaskSummary[]): Turn[] {
  return familiesOf(reader, roots).flatMap((task) => {
    const { candidates, chosen } = task;
    const fate = fateOf(task);
    if (candidates.length === 0) return turnsIn(reader, [task], fate);
    const adoptions: Required<Work>["adoptions"] = JSON.parse(task.adoptions ?? "[]");
    const shared = new Set(withSubtasks(task).map(({ no }) => no));
    return candidates.flatMap((candidate) => {
      // What the task itself did belongs to the candidate that was the chosen one at the time.
      const isInLine = ({ task: no, started_at }: AttemptSummary): boolean =>
        !shared.has(no) || adoptions.findLast(({ at }) => at <= started_at)?.candidate === candidate.id;
      const line = [candidate, task];
      if (candidate.id === chosen) return turnsIn(reader, line, fate, adoptions.length > 1 ? isInLine : undefined);
      if (adoptions.some((one) => one.candidate === candidate.id)) return turnsIn(reader, line, "notChosen", isInLine);
      const own = fateOf(candidate);
      const isOut = own === "rejected" || candidate.status === "failed";
      return turnsIn(reader, [candidate], isOut ? own : chosen === null ? fate : "notChosen");
    });
  });
}

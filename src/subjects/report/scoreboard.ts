// What became of each agent's tasks, and what that cost. It is worked out from the ledger when asked.
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Score, Scoreboard } from "../../ground/protocol/methods/candidates.ts";
import { toUsd } from "../../ground/protocol/money.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { type Paid, paidByAttempt } from "../cost/paid.ts";
import { type AttemptSummary, summariseAttempts } from "../tasks/attempt-summaries.ts";
import { candidatesOf, hasCandidates } from "../tasks/candidates.ts";
import { isErrand } from "../tasks/errands.ts";
import { lastBefore, tasksWithRepos } from "../tasks/queries.ts";
import { laneOf, requestOf, type TaskRow, workOf } from "../tasks/row.ts";
import { subtasksOf } from "../tasks/subtasks.ts";
import { revisionsOf } from "../work/revisions/row.ts";

const FATES = ["landed", "rejected", "escalated", "notChosen", "dropped", "open"] as const;
type Fate = (typeof FATES)[number];

/** One agent's part in one task, or in one candidate. */
interface Turn extends Paid {
  agent: string;
  repo: string;
  fate: Fate;
  tries: number;
  /** Set where a task's spend is to be divided among several agents. */
  attempts?: string[];
}

function fateOf(reader: Reader, task: TaskRow): Fate {
  const states = revisionsOf(reader, task.no).map(({ state }) => state);
  if (states.includes("landed")) return "landed";
  if (workOf(task).rejected) return "rejected";
  const awaitsDecision = task.status === "done" && (states.at(-1) === "open" || states.at(-1) === "proposed");
  return awaitsDecision || !isFinished(task.status) ? "open" : "dropped";
}

/** A task with its subtasks, whose work and spend count as its own. */
const withSubtasks = (reader: Reader, task: TaskRow): TaskRow[] => [
  task,
  ...subtasksOf(reader, task).flatMap((child) => withSubtasks(reader, child)),
];

/**
 * The turns in some tasks that are one line of work. A review or a subtask is paid for by whoever was then at work.
 * `isInLine` picks the line's attempts, where another line has the others.
 */
function turnsIn(reader: Reader, line: TaskRow[], fate: Fate, isInLine?: (attempt: AttemptSummary) => boolean): Turn[] {
  const parts = line.flatMap((task) => withSubtasks(reader, task));
  const isOwn = ({ task, role }: AttemptSummary): boolean => role === "work" && line.some(({ no }) => no === task);
  const escalated = line.flatMap((task) => workOf(task).escalations ?? []).map(({ from }) => from);
  const repo = laneOf(line[0] as TaskRow).repo ?? "";
  const turns = new Map<string, Required<Turn>>();
  let turn: Required<Turn> | undefined;
  for (const attempt of summariseAttempts(reader, parts)) {
    if (isInLine && !isInLine(attempt)) continue;
    const { agent } = attempt;
    if (isOwn(attempt)) {
      const ended = escalated.includes(agent) ? "escalated" : "dropped";
      turn = turns.getOrInsert(agent, { agent, repo, fate: ended, tries: 0, nanos: 0, unpriced: false, attempts: [] });
      turn.tries += attempt.counts;
    }
    turn?.attempts.push(attempt.id);
  }
  if (!turn) return [];
  if (line.at(-1)?.agent === turn.agent || turn.fate !== "escalated") turn.fate = fate;
  if (turns.size > 1 || isInLine) return [...turns.values()];
  const nanos = parts.reduce((sum, { cost_nanos }) => sum + cost_nanos, 0);
  return [{ ...turn, nanos, unpriced: parts.some(({ unpriced }) => unpriced), attempts: undefined }];
}

function turnsOf(reader: Reader, task: TaskRow): Turn[] {
  const fate = fateOf(reader, task);
  if (!hasCandidates(task)) return turnsIn(reader, [task], fate);
  const { choice, adoptions = [] } = workOf(task);
  const chosen = choice?.candidate;
  const shared = new Set(withSubtasks(reader, task).map(({ no }) => no));
  return candidatesOf(reader, task).flatMap((candidate) => {
    // What the task itself did belongs to the candidate that was the chosen one at the time.
    const isInLine = ({ task: no, started_at }: AttemptSummary): boolean =>
      !shared.has(no) || adoptions.findLast(({ at }) => at <= started_at)?.candidate === candidate.id;
    const line = [candidate, task];
    if (candidate.id === chosen) return turnsIn(reader, line, fate, adoptions.length > 1 ? isInLine : undefined);
    if (adoptions.some((one) => one.candidate === candidate.id)) return turnsIn(reader, line, "notChosen", isInLine);
    const own = fateOf(reader, candidate);
    const isOut = own === "rejected" || candidate.status === "failed";
    return turnsIn(reader, [candidate], isOut ? own : chosen === undefined ? fate : "notChosen");
  });
}

function scoreOf(turns: Turn[], repo?: string): Score {
  const costOf = (some: Turn[]): number | null =>
    some.some(({ unpriced }) => unpriced) ? null : toUsd(some.reduce((sum, { nanos }) => sum + nanos, 0));
  const count = (wanted: Fate): number => turns.filter(({ fate }) => fate === wanted).length;
  const counts = Object.fromEntries(FATES.map((fate) => [fate, count(fate)])) as Record<Fate, number>;
  const costUsd = costOf(turns.filter(({ fate }) => fate !== "open"));
  return {
    ...{ agent: turns[0]?.agent ?? "", repo, tasks: turns.length, ...counts, costUsd },
    tries: turns.reduce((sum, { tries }) => sum + tries, 0),
    openCostUsd: costOf(turns.filter(({ fate }) => fate === "open")),
    costPerLandedUsd: counts.landed === 0 ? undefined : costUsd && costUsd / counts.landed,
  };
}

/** The cheapest for a landed task first, then those with no known price, then those that have landed nothing. */
function scoresByAgent(turns: Turn[], repo?: string): Score[] {
  const price = ({ costPerLandedUsd }: Score): number => costPerLandedUsd ?? Number.MAX_VALUE;
  return [...Map.groupBy(turns, ({ agent }) => agent).values()]
    .map((own) => scoreOf(own, repo))
    .sort((a, b) => price(a) - price(b) || b.landed - a.landed || a.agent.localeCompare(b.agent));
}

export async function buildScoreboard(reader: Reader, only: { repo?: string; since?: number }): Promise<Scoreboard> {
  const counts = (task: TaskRow): boolean => {
    const { by, repo } = laneOf(task);
    const isWanted = (only.repo ?? repo) === repo;
    return isWanted && by === "agent" && task.parent === null && !isErrand(task) && !requestOf(task).plans;
  };
  const turns: Turn[] = [];
  for await (const page of tasksWithRepos(reader, lastBefore(reader, only.since ?? 0)))
    turns.push(...page.filter(counts).flatMap((task) => turnsOf(reader, task)));
  const paid = await paidByAttempt(reader, new Set(turns.flatMap(({ attempts = [] }) => attempts)));
  for (const turn of turns) {
    for (const { nanos, unpriced } of (turn.attempts ?? []).flatMap((id) => paid.get(id) ?? [])) {
      turn.nanos += nanos;
      turn.unpriced ||= unpriced;
    }
  }
  const byRepo = [...Map.groupBy(turns, ({ repo }) => repo)].sort(([a], [b]) => a.localeCompare(b));
  return { rows: byRepo.flatMap(([repo, own]) => scoresByAgent(own, repo)), agents: scoresByAgent(turns) };
}

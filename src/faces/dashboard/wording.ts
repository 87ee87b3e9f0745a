import type { Phase } from "../../ground/protocol/attempt-event.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { checkChangeLine, evidenceLine, markLine } from "../../ground/protocol/evidence-wording.ts";
import type { BudgetStanding } from "../../ground/protocol/methods/cost.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Status } from "../../ground/protocol/methods/system.ts";
import type { Pane, PaneState } from "../../ground/protocol/pane.ts";
import { passesByItself } from "../../ground/protocol/reasons.ts";
import { landingLine, summaryOf, whyNotReady } from "../../ground/protocol/report-wording.ts";
import { escalationLine, reviewLines } from "../../ground/protocol/review-wording.ts";
import type { Related, Task, TaskDetail, TaskStatus } from "../../ground/protocol/task.ts";
import { formatTokens } from "../../ground/protocol/tokens.ts";
import { formatChanges, formatCost, formatStatus, shortfallOf } from "../../ground/protocol/wording.ts";
import { callLine } from "./held-call.ts";
import type { OpenTask } from "./queries.ts";

export type Tone = "bad" | "warning" | "good" | "busy" | "quiet";

/** Words with their weight. They are not yet escaped for any medium. */
export interface Phrase {
  text: string;
  tone?: Tone;
}

const PANE_TONES: Record<PaneState, Tone> = {
  idle: "quiet",
  working: "busy",
  blocked: "warning",
  done: "good",
  error: "bad",
};

export const STATUS_TONES: Record<TaskStatus, Tone> = {
  queued: "quiet",
  claimed: "busy",
  started: "busy",
  waiting: "warning",
  done: "good",
  failed: "bad",
  cancelled: "quiet",
};

export function paneState({ state, stalled, reason }: Pane): Phrase {
  if (reason === "cancelled") return { text: reason, tone: STATUS_TONES.cancelled };
  const qualifier = stalled ? "stalled" : reason;
  return {
    text: qualifier ? `${state} (${qualifier.replaceAll("_", " ")})` : state,
    tone: stalled ? "warning" : PANE_TONES[state],
  };
}

export const PHASES: Partial<Record<Phase, string>> = {
  preparing: "Preparing the workspace",
  setup: "Running setup",
  verify: "Running the check",
};

/** What an agent is doing, or what it waits for. */
export function paneActivity({ detail, tool, phase }: Pane, approval?: Approval): string | undefined {
  return approval ? clipEnd(callLine(approval), 300) : (detail ?? tool ?? (phase && PHASES[phase]));
}

const LANDINGS: Record<string, Phrase> = {
  queued: { text: "landing", tone: "busy" },
  checking: { text: "landing", tone: "busy" },
  landed: { text: "landed", tone: "good" },
  proposed: { text: "pull request", tone: "good" },
  refused: { text: "not landed", tone: "bad" },
};

function taskTone(task: Task): Tone {
  const { status, reason, result } = task;
  if (status === "waiting" && passesByItself(reason)) return "quiet";
  return (status === "done" && shortfallOf(task)) || result === "unchecked" || reason === "no_agent"
    ? "warning"
    : STATUS_TONES[status];
}

export function taskState(task: Task): Phrase {
  if (task.notReady?.reason === "pull_stuck") return { text: "pull request stuck", tone: "warning" };
  if (task.notReady?.reason === "held_back") return { text: "held back", tone: "warning" };
  const landing = task.notReady?.reason === "rejected" ? undefined : task.landing;
  return LANDINGS[landing?.state ?? ""] ?? { text: formatStatus(task).replaceAll("_", " "), tone: taskTone(task) };
}

export const named = ({ title }: Pick<Task, "title">): string => `“${title}”`;

/** The dependency that a task waits for in vain. */
export function brokenDependency({ reason, dependsOn = [] }: Task): Related | undefined {
  if (reason !== "dependency") return undefined;
  return dependsOn.find(({ status, rejected }) => rejected || status === "failed" || status === "cancelled");
}

/** What keeps a task from starting, unless that is only its turn or its screening. */
export function obstacleTo({ status, reason, detail }: Task): string | undefined {
  const isHeld = (status === "queued" || status === "waiting") && reason !== "capacity" && reason !== "screening";
  return isHeld ? detail : undefined;
}

/** What to say once an action has set a task going, or was meant to. */
export function goingOn(task: Task, done: string): Phrase {
  const obstacle = obstacleTo(task);
  return obstacle
    ? { text: `${done} It cannot go on yet. ${obstacle}`, tone: "warning" }
    : { text: done, tone: "good" };
}

/** Why a task stands where it does, and how its landing went. */
export function whyOf(task: Task): string | undefined {
  const { status, detail, landing, notReady } = task;
  if (notReady?.reason === "pull_stuck") return notReady.detail;
  if (landing?.detail && landing.state !== "refused") return landing.detail;
  const why = detail ?? (status === "done" ? whyNotReady(task) : undefined);
  return [why, landing?.detail && landingLine(task)].filter(Boolean).join("\n") || undefined;
}

/** The same, or else what came of it. */
export const taskStanding = (task: Task): string | undefined =>
  whyOf(task) ?? (task.changes?.files ? formatChanges(task.changes) : undefined);

export const DIFF_CUT = "Not all of its files are listed. Use git on the task's branch.";
export const NO_DIFF = "No changes are saved yet. An agent's work is saved each time that it stops.";

function checkOutcome({ check, verify }: TaskDetail): Phrase {
  if (!check) return { text: verify ?? "" };
  if (check.exitCode === 0) return { text: `${check.command}: passed`, tone: "good" };
  const onBase = check.failsOnBase ? ", as on the untouched base" : "";
  return { text: `${check.command}: failed with exit code ${check.exitCode}${onBase}`, tone: "bad" };
}

/** One of the things that are known of a task. Further values of one label have an empty one. */
interface TaskFact extends Phrase {
  label: string;
  /** The task that it names. */
  opens?: string;
}

function relatedFacts({ partOf, subtasks = [], dependsOn, cause }: OpenTask): TaskFact[] {
  const lists = {
    "Part of": partOf ? [partOf] : [],
    Subtasks: subtasks,
    "Depends on": dependsOn,
    "Held by": cause ? [cause] : [],
  };
  return Object.entries(lists).flatMap(([label, tasks]) =>
    tasks.map(({ id, title, status, rejected }, index) => ({
      label: index === 0 ? label : "",
      text: `${title} (${rejected ? "rejected" : status})`,
      opens: id,
    })),
  );
}

const MOST_MARKS = 10;

export function taskFacts(task: OpenTask): TaskFact[] {
  const { changes, confinement, budgetUsd } = task;
  const facts: Record<string, Phrase | string | undefined> = {
    Task: task.id,
    Agent: task.agent ?? task.worker,
    Command: task.command?.join(" "),
    Cost: formatCost(task.costUsd) + (budgetUsd ? ` of ${formatCost(budgetUsd)}` : ""),
    Attempts: String(task.attempts),
    Summary: summaryOf(task),
    Revision: task.revision && String(task.revision.number),
    Check: checkOutcome(task),
    Changes: changes && formatChanges(changes),
    Evidence: {
      text: evidenceLine(task.revision) ?? "",
      tone: task.revision?.grade === "altered" ? "warning" : undefined,
    },
    Review: {
      text: reviewLines(task.revision?.review).join(" "),
      tone: task.revision?.review?.verdict === "approved" ? undefined : "warning",
    },
    Escalated: task.escalations?.map(escalationLine).join(" "),
    Altered: { text: task.check?.evidence?.checkChanges?.map(checkChangeLine).join("; ") ?? "", tone: "warning" },
    "Needs eyes": task.marks?.marks.slice(0, MOST_MARKS).map(markLine).join("; "),
    Clashed: {
      text:
        task.revisions?.flatMap(({ number, clash }) => (clash ? `Revision ${number}: ${clash}` : [])).join(" ") ?? "",
      tone: "warning",
    },
    Repository: task.repo,
    Branch: task.branch,
    Target: task.target,
    Sandbox: confinement === "none" ? { text: "none: it ran unconfined", tone: "warning" } : confinement,
  };
  const own = Object.entries(facts).map(([label, value = ""]) =>
    typeof value === "string" ? { label, text: value } : { label, ...value },
  );
  return [...own.filter(({ text }) => text !== ""), ...relatedFacts(task)];
}

export function askerOf({ taskId, asker }: Approval, panes: Pane[] = []): string {
  return taskId === undefined ? asker : (panes.find(({ id }) => id === taskId)?.title ?? `Task ${taskId}`);
}

export function approvalEffects({ needs, kind }: Approval): string[] {
  return needs.length > 0 ? needs.map(({ text }) => text) : [`A ${kind} to review`];
}

export function budgetAmounts({ unit, spent, limit, state, isDefault }: BudgetStanding): Phrase {
  const text =
    unit === "usd"
      ? `${formatCost(spent)} of ${formatCost(limit)}`
      : `${formatTokens(spent)} of ${formatTokens(limit)} ${isDefault ? "unpriced or subscription " : ""}tokens`;
  return { text, tone: ({ ok: undefined, warning: "warning", reached: "bad" } as const)[state] };
}

export const budgetShare = ({ spent, limit }: BudgetStanding): number => (spent < limit ? spent / limit : 1);

/** The cap that is closest to being reached. */
export function tightestBudget({ budgets }: Status): BudgetStanding | undefined {
  return budgets.toSorted((a, b) => budgetShare(b) - budgetShare(a))[0];
}

export function workSummary({ tasks }: Status): string {
  const counts = { running: tasks.claimed + tasks.started, waiting: tasks.waiting, queued: tasks.queued };
  const present = Object.entries(counts).flatMap(([what, count]) =>
    count ? `${count.toLocaleString("en")} ${what}` : [],
  );
  return present.join(" · ") || "Nothing is running";
}

/** How long the distance from now to `at` can stay on show before it must be worded again. Long ones tick together. */
export function untilNextTick(at: number, now: number): number {
  const step = Math.abs(now - at) < 90_000 ? 1000 : 30_000;
  return step - (now % step);
}

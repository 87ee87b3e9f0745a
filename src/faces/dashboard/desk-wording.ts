import type { Review } from "../../ground/protocol/review.ts";
import type { Grade } from "../../ground/protocol/revision.ts";
import type { Task, TaskDetail } from "../../ground/protocol/task.ts";
import { counted, formatChanges, formatCost } from "../../ground/protocol/wording.ts";
import type { Desk } from "./desk.ts";
import type { EntryOutcome } from "./desk-queue.ts";
import { type Phrase, type Tone, taskState } from "./wording.ts";

const GRADE_TONES: Record<Grade, Tone> = { proven: "good", passes: "busy", altered: "warning", unchecked: "warning" };

export const REVIEW_VERDICTS: Record<Review["verdict"], Phrase> = {
  pending: { text: "under review", tone: "busy" },
  approved: { text: "approves", tone: "good" },
  objected: { text: "objects", tone: "bad" },
  none: { text: "no verdict", tone: "warning" },
};

export function gradeOf({ revision, reason }: Task): Phrase | undefined {
  if (revision?.grade) return { text: revision.grade, tone: GRADE_TONES[revision.grade] };
  return reason === "verify_failed" ? { text: "check failed", tone: "bad" } : undefined;
}

export const OUTCOMES: Record<EntryOutcome, Phrase> = {
  accepted: { text: "accepted", tone: "good" },
  rejected: { text: "rejected", tone: "bad" },
  "sent back": { text: "sent back", tone: "busy" },
  answered: { text: "answered", tone: "busy" },
  elsewhere: { text: "handled elsewhere", tone: "quiet" },
};

export const TOO_SOON = "Nothing was done: this task had only just come up.";

/** What was done to the task in this sitting, or else how it stands. */
export function badgeOf(task: Task, outcome?: EntryOutcome): Phrase {
  if (outcome && outcome !== "elsewhere" && task.notReady?.reason !== "landed") return OUTCOMES[outcome];
  return task.ready ? { text: "ready", tone: "good" } : taskState(task);
}

export const askedOf = ({ description, command, title }: TaskDetail): string =>
  description || command?.join(" ") || title;

export const repoName = (repo: string): string => repo.slice(repo.lastIndexOf("/") + 1);

export function factsOf({ repo, target, agent, revision, changes, costUsd }: Task): string {
  const where = repo && repoName(repo) + (target ? ` → ${target}` : "");
  const facts = [where, agent, revision && `revision ${revision.number}`, changes?.files && formatChanges(changes)];
  return [...facts, formatCost(costUsd)].filter(Boolean).join(" · ");
}

/** What the desk says while no task is in hand. */
export function sittingSummary({ entries, open, report }: Desk): { title: string; about: string } {
  const outcomes = entries.flatMap(({ outcome }) => (outcome ? OUTCOMES[outcome].text : []));
  const done = [...Map.groupBy(outcomes, String)].map(([text, { length }]) => `${length} ${text}`);
  const running = report?.running ? [`${report.running} still running`] : [];
  const cleared = entries.length > 0 ? "All clear" : "Nothing to review";
  return {
    title: open.length > 0 ? `${counted(open.length, "task")} to review` : cleared,
    about: [...done, ...running].join(" · ") || "Work that finishes, fails or needs you shows up here.",
  };
}

import { agentNamed } from "../../ground/config/agent-named.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { VisitSpec } from "../../ground/protocol/methods/visits.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { buildSpec } from "../dispatch/spec.ts";
import type { AttemptRow } from "../tasks/attempt-row.ts";
import { attemptById, specOf } from "../tasks/attempt-row.ts";
import { beginAttempt } from "../tasks/beginning.ts";
import { pendingMessages } from "../tasks/messages.ts";
import type { TaskRow } from "../tasks/row.ts";
import { isBeingChecked, isBeingReviewed, laneOf, taskByNo, workOf } from "../tasks/row.ts";
import type { State } from "../tasks/states.ts";
import { ANSWERED_BY_REPLY, stopInto } from "../tasks/steering.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { updateWork } from "../tasks/updates.ts";
import { moveHead, restate } from "../work/heads/site.ts";
import { treeOf } from "../work/mirror/mirror.ts";

const ATTACHED: State = {
  status: "waiting",
  reason: "attached",
  detail: "Its agent is paused for someone's terminal.",
};
/** The harnesses that have an interface of their own, and save a conversation for it. */
const INTERACTIVE = ["claude", "codex", "pi"];

function requireVisitable(tasks: Tasks, tx: Tx, task: TaskRow, { open }: VisitSpec): void {
  const refuse = (why: string): ColibriError => new ColibriError("CONFLICT", `Task ${task.id} ${why}`);
  const { agent, live_attempt: live } = task;
  if (agent === null) throw refuse("has not started, so it has no workspace.");
  if (live && attemptById(tx, live).role === "visit") throw refuse("is open in another terminal.");
  if (live && laneOf(task).by === "command") throw refuse("is a command that is running, and cannot be paused.");
  const held = tasks.lifecycle.holdsCheck(laneOf(task), agent, "landing");
  if (held) throw refuse(`cannot be opened now. ${held.detail}`);
  if (open === "shell") return;
  const harness = laneOf(task).by === "agent" && agentNamed(tasks.config.current, agent)?.harness;
  const instead = `For its files: colibri shell ${task.id}`;
  if (!harness || !INTERACTIVE.includes(harness))
    throw refuse(`has no agent with an interface to attach to. ${instead}`);
  if (task.conversation === null) throw refuse(`has no conversation${live ? " yet" : " any more"}. ${instead}`);
}

/** Starts a visit and gives its attempt, or else takes the next step towards that: the agent must stop first. */
export function beginVisit(tasks: Tasks, tx: Tx, task: TaskRow, visit: VisitSpec): string | undefined {
  requireVisitable(tasks, tx, task, visit);
  if (task.live_attempt !== null) {
    if (attemptById(tx, task.live_attempt).stop === null) stopInto(tasks, tx, task, ATTACHED);
    return undefined;
  }
  if (isBeingChecked(task) || task.reason === "merging") return undefined;
  const { status, reason, detail } = task;
  // Talking to the agent answers whatever it was waiting to be told, and a shell does not.
  const stays = isFinished(status) || (visit.open === "shell" && reason !== null && ANSWERED_BY_REPLY.has(reason));
  const kept = stays ? { status, reason: reason ?? undefined, detail: detail ?? undefined } : undefined;
  // Work that waits for its review has been handed in, and goes back in line for that.
  const before = isBeingReviewed(task) ? { status: "queued" as const } : kept;
  const usual = buildSpec(tasks, tx, task, task.agent ?? "");
  const spec = { ...usual, number: task.attempts, timeoutMs: undefined, visit: { ...visit, before } };
  tasks.lifecycle.launching(tx, task, spec);
  return beginAttempt(tasks, tx, task, spec);
}

/** Where a task goes when its visitor has left. What they changed in finished work is a new revision. */
export function afterVisit(tasks: Tasks, tx: Tx, task: TaskRow, attempt: AttemptRow, changed: boolean): State {
  const { visit, repo } = specOf(attempt);
  const before = visit?.before as State | undefined;
  const told = "The operator has changed files in your workspace by hand. Keep those changes, and build on them.";
  if (changed) updateWork(tx, task, { news: [...new Set([...(workOf(task).news ?? []), told])] });
  if (!before || pendingMessages(tx, task.no).length > 0) return { status: "queued" };
  const inReview = isBeingReviewed(task);
  if (!isFinished(before.status) && !inReview) return before;
  if (changed) {
    if (inReview) tasks.lifecycle.callOffReview(tx, task);
    restate(tx, task, "operator", inReview || before.status === "done" || repo?.checkpoint === undefined);
    return { status: "started" };
  }
  // A commit or a branch that leaves the files as they were is no new work.
  if (repo && workOf(task).head !== repo.head && repo.head)
    moveHead(tx, task, { head: repo.head, checkpoint: repo.checkpoint });
  else if (repo) updateWork(tx, task, { checkpoint: repo.checkpoint });
  return before;
}

/** Whether the files that a visit left differ from those that it found. */
export async function changedFiles(reader: Reader, attempt: AttemptRow): Promise<boolean> {
  const { repo } = specOf(attempt);
  const { head } = workOf(taskByNo(reader, attempt.task));
  if (!repo || head === undefined) return false;
  return (await treeOf(repo.mirror, head)) !== (await treeOf(repo.mirror, repo.head ?? repo.base));
}

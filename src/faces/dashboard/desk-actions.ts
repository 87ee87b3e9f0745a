import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import { isAcceptable } from "../../ground/protocol/obstacles.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { counted } from "../../ground/protocol/wording.ts";
import type { Action, Offered } from "./action.ts";
import { accepted, approvalActions, hasAgent, taskActions } from "./actions.ts";
import { asSeen, undoing } from "./as-seen.ts";
import type { Decided, Desk } from "./desk.ts";
import type { DeskNotes } from "./desk-notes.ts";
import type { EntryOutcome } from "./desk-queue.ts";
import { replyAction, unsentOn } from "./replying.ts";
import { named } from "./wording.ts";

/** The keys of `taskActions` for which the desk has its own, or no use. */
const REPLACED = ["y", "X", "x", "r", "u", "l", "s"];

function canAccept({ status, revision, ready, notReady }: Task): boolean {
  if (!revision || !isFinished(status) || (revision.accepted && status === "done")) return false;
  const reason = notReady?.reason;
  return ready === true || (!!reason && (isAcceptable(reason) || reason === "check_failed"));
}

const canReject = ({ notReady }: Task): boolean => notReady?.reason !== "rejected" && notReady?.reason !== "landed";

/** Moves on without waiting for the daemon, whose refusal must then say which task it is about. */
async function decide(desk: Desk, decided: Decided, call: () => Promise<{ task: Task }>): Promise<Task> {
  const { task, outcome } = decided;
  try {
    const answer = desk.record(task.id, outcome, call);
    desk.decided.push(decided);
    return (await answer).task;
  } catch (error) {
    forget(desk, decided);
    if (!(error instanceof ColibriError) || error.code === "DISCONNECTED") throw error;
    throw new ColibriError(error.code, `${named(task)} was not ${outcome}. ${error.message}`);
  }
}

function forget(desk: Desk, decided: Decided): void {
  if (desk.decided.includes(decided)) desk.decided.splice(desk.decided.indexOf(decided), 1);
}

function accept(desk: Desk, task: Task): Action {
  const note = unsentOn(desk.notes, task.id);
  return {
    key: "y",
    label: "Accept",
    on: task.id,
    scope: "approve",
    form: note === undefined ? undefined : { title: `Accept: ${task.title}`, note },
    run: async (daemon) =>
      accepted(await decide(desk, { task, outcome: "accepted" }, () => daemon.call("task.accept", asSeen(task)))),
  };
}

function rejections(desk: Desk, task: Task): Action[] {
  const note = isFinished(task.status) ? "This can be undone." : "It has not finished, so this cancels it.";
  const form = { title: `Reject: ${task.title}`, note, verb: "Reject" };
  const run: Action["run"] = async (daemon, { reason }) => {
    await decide(desk, { task, outcome: "rejected" }, () => daemon.call("task.reject", { ...asSeen(task), reason }));
    return `Rejected ${named(task)}.`;
  };
  return [
    { key: "x", label: "Reject", on: task.id, form: isFinished(task.status) ? undefined : form, run },
    {
      key: "X",
      label: "Reject with a reason",
      on: task.id,
      form: { ...form, fields: [{ name: "reason", label: "Reason" }] },
      run,
    },
  ];
}

/** Sends a task's gathered comments as one reply. With none, it asks for a message. */
export function replyActions(notes: DeskNotes, task: Task): Action[] {
  const { length } = notes.drafts(task.id);
  const reply = replyAction(task, isFinished(task.status) ? "Send back" : "Reply", notes);
  if (length === 0) return [reply];
  return [
    { ...reply, label: `Send ${counted(length, "comment")}`, form: undefined },
    { ...reply, key: "R", label: "Send with a message" },
  ];
}

/** Moves on once the action has worked, since its form must stay if it has not. */
function movingOn(desk: Desk, { id }: Task, outcome: EntryOutcome): (action: Offered) => Offered {
  const wrapped = <Runs extends Pick<Action, "run">>(action: Runs): Runs => ({
    ...action,
    async run(daemon, answers) {
      const told = await action.run(daemon, answers);
      return desk.record(id, outcome, async () => told);
    },
  });
  return (action) =>
    "load" in action ? { ...action, load: (daemon) => action.load(daemon).then(wrapped) } : wrapped(action);
}

/** Takes back the decision on the task in hand, or else the last one, and shows that task again. */
export function undoAction(desk: Desk): Action | undefined {
  const { shown, entry } = desk;
  const stored =
    shown?.notReady?.reason === "rejected" ? "rejected" : shown?.revision?.accepted ? "accepted" : undefined;
  // Until the daemon has answered an undo, the task on the screen still carries the decision.
  const isDecided = shown && stored && (!entry || entry.outcome) && shown.notReady?.reason !== "landed";
  const own = desk.decided.findLast(({ task }) => task.id === desk.id);
  const decided: Decided | undefined = own ?? (isDecided ? { task: shown, outcome: stored } : desk.decided.at(-1));
  if (!decided) return undefined;
  const { task, outcome } = decided;
  const which = task.id === desk.id ? "" : "last ";
  const method = outcome === "accepted" ? "task.accept" : "task.reject";
  return {
    key: "u",
    on: task.id,
    label: `Undo ${which}${outcome === "accepted" ? "acceptance" : "rejection"}`,
    scope: outcome === "accepted" ? "approve" : "write",
    async run(daemon) {
      const undone = await desk.record(task.id, undefined, () => daemon.call(method, undoing(task)));
      const stays = undone.task.status === "cancelled" ? " It stays cancelled until you retry it." : "";
      return `${named(task)} is no longer ${outcome}.${stays}`;
    },
  };
}

/**
 * What can be decided about the task on the screen, each bound to its revision there. Each moves on to the next task.
 * A face must not begin one unless `desk.settled`, and offers `undoAction` beside them.
 */
export function deskActions(desk: Desk, approvals: Approval[] = []): Offered[] {
  const task = desk.shown;
  if (!task || desk.newer !== undefined) return [];
  const approval = approvals.find(({ taskId }) => taskId === task.id);
  const answered = movingOn(desk, task, "answered");
  const replied = isFinished(task.status) ? movingOn(desk, task, "sent back") : answered;
  const others = approval
    ? approvalActions(approval)
    : taskActions(task, desk.notes).filter(({ key }) => !REPLACED.includes(key));
  return [
    ...(canAccept(task) ? [accept(desk, task)] : []),
    ...others.map(answered),
    ...(!hasAgent(task) || approval ? [] : replyActions(desk.notes, task).map(replied)),
    ...(canReject(task) ? rejections(desk, task) : []),
  ];
}

/** Stands under the comment key where there is nothing to comment on. Its field keeps the words that follow from acting as keys. */
export const NO_COMMENT: Action = {
  key: "a",
  label: "Comment",
  scope: "read",
  form: {
    title: "There is nothing to comment on here",
    note: "A comment goes on the diff of an agent's saved work, and needs the right to reply.",
    verb: "Close",
    fields: [{ name: "text", label: "Not kept" }],
  },
  run: async () => ({ text: "No comment was kept.", tone: "quiet" }),
};

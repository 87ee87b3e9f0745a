import { messageOf } from "../../ground/protocol/errors.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Params } from "../../ground/protocol/methods.ts";
import { awaitsOperator, isAcceptable } from "../../ground/protocol/obstacles.ts";
import type { Pane } from "../../ground/protocol/pane.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Related, Task } from "../../ground/protocol/task.ts";
import { counted } from "../../ground/protocol/wording.ts";
import type { Action, Offered } from "./action.ts";
import { asSeen, undoing } from "./as-seen.ts";
import { raiseBudget } from "./budgets.ts";
import type { DeskNotes } from "./desk-notes.ts";
import { resumeFor } from "./hold-ups.ts";
import { landAction } from "./landing.ts";
import type { OpenTask } from "./queries.ts";
import { replyAction, unsentOn } from "./replying.ts";
import { brokenDependency, goingOn, named, type Phrase } from "./wording.ts";

/** It is bound to the status alone: work that goes on is still meant, but cancelling a task that is done calls off its landing. */
function stop(target: Task | Pane): Action {
  const { id, title, status } = target;
  return {
    key: "s",
    label: "Stop",
    on: id,
    form: { title: `Stop: ${title}`, note: "Its work so far is kept." },
    async run(daemon) {
      const { kind } = (await daemon.call("task.get", { id })).task;
      const { task } = await daemon.call(kind === "session" ? "agent.stop" : "task.cancel", { id, status });
      return isFinished(task.status)
        ? `Stopped ${named(target)}.`
        : { text: `Stopping ${named(target)}.`, tone: "busy" };
    },
  };
}

function retry(target: Task | Pane | Related, label = "Retry"): Action {
  const { id, status } = target;
  const seen = "costUsd" in target ? asSeen(target) : { id, status };
  return {
    key: "t",
    label,
    on: id,
    run: async (daemon) => goingOn((await daemon.call("task.retry", seen)).task, `Queued ${named(target)} again.`),
  };
}

function reviewAgain(task: Task): Action[] {
  const { id, notReady } = task;
  if (notReady?.reason !== "unreviewed") return [];
  const run: Action["run"] = async (daemon) =>
    goingOn((await daemon.call("task.review", asSeen(task))).task, `Sent ${named(task)} to its reviewer again.`);
  return [{ key: "t", label: "Review again", on: id, run }];
}

/** What to say of a task that has just been accepted. */
export function accepted(task: Task): Phrase {
  const text = `Accepted ${named(task)}.`;
  return task.notReady
    ? { text: `${text} It is not ready yet. ${task.notReady.detail}`, tone: "warning" }
    : { text, tone: "good" };
}

function decisions(task: Task, notes: DeskNotes): Action[] {
  const { id, title, revision, notReady, status } = task;
  const seen = asSeen(task);
  const reason = notReady?.reason;
  if (reason === "rejected") {
    return [
      {
        key: "u",
        label: "Undo rejection",
        on: id,
        run: (daemon) => daemon.call("task.reject", undoing(task)).then(() => `${named(task)} is no longer rejected.`),
      },
    ];
  }
  const accept: Action = {
    key: "y",
    label: "Accept",
    on: id,
    scope: "approve",
    form: { title: `Accept: ${title}`, note: [notReady?.detail, unsentOn(notes, id)].filter(Boolean).join("\n") },
    run: async (daemon) => accepted((await daemon.call("task.accept", seen)).task),
  };
  const reject: Action = {
    key: "X",
    label: "Reject",
    on: id,
    form: {
      title: `Reject: ${title}`,
      note: "This can be undone.",
      fields: [{ name: "reason", label: "Reason", hint: "optional" }],
    },
    run: (daemon, values) =>
      daemon.call("task.reject", { ...seen, reason: values.reason }).then(() => `Rejected ${named(task)}.`),
  };
  const isOpen = status === "failed" || (revision && (reason === undefined || awaitsOperator(reason)));
  return [
    ...(reason && (isAcceptable(reason) || reason === "check_failed") ? [accept] : []),
    ...(isOpen ? [reject] : []),
  ];
}

const isOpenFailure = ({ state, needsAttention, terminal }: Pane): boolean =>
  state === "error" && needsAttention && !terminal;

function dismissal(pane?: Pane): Action[] {
  if (!pane || !isOpenFailure(pane)) return [];
  const { id } = pane;
  return [
    {
      key: "x",
      label: "Dismiss",
      on: id,
      run: (daemon) => daemon.call("pane.dismiss", asSeen(pane)).then(() => `Dismissed ${named(pane)}.`),
    },
  ];
}

/** Dismisses the failures among these panes, and none that comes while its form is open. */
export function dismissAll(panes: Pane[] = []): Action[] {
  const failures = panes.filter(isOpenFailure);
  if (failures.length < 2) return [];
  return [
    {
      key: "D",
      label: "Dismiss all",
      form: { title: `Dismiss ${failures.length} failures`, note: failures.map(({ title }) => title).join("\n") },
      async run(daemon) {
        const results = await Promise.allSettled(failures.map((pane) => daemon.call("pane.dismiss", asSeen(pane))));
        const refused = results.filter((result) => result.status === "rejected");
        const text = `Dismissed ${counted(results.length - refused.length, "failure")}.`;
        return refused[0]
          ? { text: `${text} ${refused.length} could not be: ${messageOf(refused[0].reason)}`, tone: "warning" }
          : text;
      },
    },
  ];
}

/** What may get a waiting task going again. One that waits for an approval is answered through that. */
function unblock(target: Task | Pane): Offered[] {
  if (target.reason === "budget") return [raiseBudget(target)];
  return ["approval", "question", "dependency", "subtasks", "screening"].includes(target.reason ?? "")
    ? []
    : [retry(target)];
}

/** Retrying a task drops the dependencies that were rejected, and that cannot be undone. */
const dropRejected = (task: Task, rejected: Related): Action => ({
  ...retry(task, "Go on without it"),
  form: {
    title: `Go on: ${task.title}`,
    verb: "Go on",
    note: `It will no longer depend on ${named(rejected)}, or any other rejected work.`,
  },
});

/** The same for a task, of which more is known: it may be held in line, or wait for another that has ended badly. */
function freeing(task: Task): Offered[] {
  const broken = brokenDependency(task);
  if (broken) return [broken.rejected ? dropRejected(task, broken) : retry(broken, "Retry dependency")];
  if (task.reason === "paused" || task.reason === "hours") return [resumeFor(task)];
  return task.status === "waiting" || task.reason === "budget" ? unblock(task) : [];
}

const canBeLanded = ({ ready, notReady, changes }: Task): boolean =>
  !!changes?.files && (ready === true || (notReady !== undefined && isAcceptable(notReady.reason)));

/** A plain command has nobody to reply to. Lists show it with the agent `command`. */
export const hasAgent = ({ agent, command }: Task & { command?: string[] }): boolean =>
  agent !== undefined && agent !== "command" && !command;

/** `cause` is the task that holds this one back. */
export function taskActions(task: Task & Pick<OpenTask, "cause">, notes: DeskNotes, pane?: Pane): Offered[] {
  const { status, cause } = task;
  const goesOn = cause?.rejected ? [dropRejected(task, cause)] : [];
  const replies = hasAgent(task) ? [replyAction(task, status === "done" ? "Ask for changes" : "Reply", notes)] : [];
  const decided = decisions(task, notes);
  if (status === "done")
    return [...(canBeLanded(task) ? [landAction(task)] : []), ...reviewAgain(task), ...goesOn, ...replies, ...decided];
  if (isFinished(status)) return [retry(task), ...replies, ...decided, ...dismissal(pane)];
  return [...freeing(task), ...replies, stop(task)];
}

function typeInto({ id, title }: Pane): Action {
  const fields = [{ name: "text", label: "Line", hint: "typed into its terminal, with Enter after it" }];
  return {
    key: "r",
    label: "Reply",
    on: id,
    scope: "admin",
    form: { title: `Reply: ${title}`, verb: "Send", fields },
    run: (daemon, { text }) => daemon.call("pane.send", { id, text }).then(() => `Sent to ${id}.`),
  };
}

export function paneActions(pane: Pane): Offered[] {
  if (pane.terminal) return [typeInto(pane)];
  const { state, harness, reason } = pane;
  const done = state === "done" && reason !== "cancelled";
  const replies = harness === "command" ? [] : [replyAction(pane, done ? "Ask for changes" : "Reply")];
  if (done) return replies;
  if (state === "done" || state === "error") return [retry(pane), ...replies, ...dismissal(pane)];
  return [...(state === "blocked" ? unblock(pane) : []), ...replies, stop(pane)];
}

export function approvalActions(approval: Approval): Action[] {
  const { id, needs, taskId, repo } = approval;
  const approve = (key: string, label: string, note: string, widen?: Params<"approval.decide">["widen"]): Action => ({
    key,
    label,
    on: id,
    scope: "approve",
    form: { title: label, note, approval },
    run: (daemon) => daemon.call("approval.decide", { id, decision: "approve", widen }).then(() => "Approved."),
  });
  const reason = { name: "reason", label: "Reason", hint: "optional; the agent is told" };
  const deny: Action = {
    key: "d",
    label: "Deny",
    on: id,
    scope: "approve",
    form: { title: "Deny", approval, fields: [reason] },
    run: (daemon, { reason }) => daemon.call("approval.decide", { id, decision: "deny", reason }).then(() => "Denied."),
  };
  const grantable = needs.length > 0;
  return [
    approve("y", "Approve", "It covers exactly this, once."),
    deny,
    ...(grantable && taskId ? [approve("Y", "Allow for task", "Its effects stay allowed for this task.", "task")] : []),
    ...(grantable && repo
      ? [approve("R", "Allow for repo", `Its effects stay allowed for a day, to every task in ${repo}.`, "repo")]
      : []),
  ];
}

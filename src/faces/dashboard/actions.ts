import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Schedule } from "../../ground/protocol/methods/schedules.ts";
import type { Params } from "../../ground/protocol/methods.ts";
import { awaitsOperator, isAcceptable } from "../../ground/protocol/obstacles.ts";
import type { Pane } from "../../ground/protocol/pane.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { formatCost } from "../../ground/protocol/wording.ts";
import type { Action, Field, Offered } from "./action.ts";
import { landAction } from "./landing.ts";

function dollarsIn(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const dollars = Number(text.replace(/^\$/, ""));
  if (!(dollars > 0)) throw new ColibriError("INVALID_PARAMS", "The budget must be in dollars, such as 2.50.");
  return dollars;
}

type Target = Pick<Task, "id" | "title">;

function reply({ id, title }: Target, label: string, note?: string): Action {
  return {
    key: "r",
    label,
    form: {
      title: `${label}: ${title}`,
      verb: "Send",
      note,
      fields: [{ name: "text", label: "Message", required: true, long: true }],
    },
    run: (daemon, { text = "" }) => daemon.call("task.reply", { id, text }).then(() => `Sent to ${id}.`),
  };
}

function stop({ id, title }: Target): Action {
  return {
    key: "s",
    label: "Stop",
    form: { title: `Stop: ${title}`, note: "Its work so far is kept." },
    async run(daemon) {
      const { task } = await daemon.call("task.get", { id });
      await daemon.call(task.kind === "session" ? "agent.stop" : "task.cancel", { id });
      return `Stopping ${id}.`;
    },
  };
}

function retry({ id }: Target): Action {
  return { key: "t", label: "Retry", run: (daemon) => daemon.call("task.retry", { id }).then(() => `Retrying ${id}.`) };
}

function raiseBudget({ id, title, costUsd }: Task | Pane): Action {
  const note = `It has cost ${formatCost(costUsd)}. Daily and monthly caps are set in the config.`;
  return {
    key: "b",
    label: "Raise budget",
    scope: "admin",
    form: { title: `Raise budget: ${title}`, note, fields: [{ name: "usd", label: "Dollars", required: true }] },
    run: (daemon, { usd }) =>
      daemon.call("budget.set", { id, budgetUsd: dollarsIn(usd) }).then(() => `Set the budget of ${id}.`),
  };
}

function decisions({ id, title, revision, notReady, status }: Task): Action[] {
  const seen = { id, revision: revision?.number };
  const reason = notReady?.reason;
  if (reason === "rejected") {
    return [
      {
        key: "u",
        label: "Undo rejection",
        run: (daemon) => daemon.call("task.reject", { ...seen, undo: true }).then(() => `${id} is back.`),
      },
    ];
  }
  const accept: Action = {
    key: "y",
    label: "Accept",
    scope: "approve",
    form: { title: `Accept: ${title}`, note: notReady?.detail },
    run: (daemon) => daemon.call("task.accept", seen).then(() => `Accepted ${id}.`),
  };
  const reject: Action = {
    key: "X",
    label: "Reject",
    form: {
      title: `Reject: ${title}`,
      note: "This can be undone.",
      fields: [{ name: "reason", label: "Reason", hint: "optional" }],
    },
    run: (daemon, values) =>
      daemon.call("task.reject", { ...seen, reason: values.reason }).then(() => `Rejected ${id}.`),
  };
  const isOpen = status === "failed" || (revision && (reason === undefined || awaitsOperator(reason)));
  return [
    ...(reason && (isAcceptable(reason) || reason === "check_failed") ? [accept] : []),
    ...(isOpen ? [reject] : []),
  ];
}

function dismissal(pane?: Pane): Action[] {
  if (pane?.state !== "error" || !pane.needsAttention) return [];
  const { id } = pane;
  return [
    { key: "x", label: "Dismiss", run: (daemon) => daemon.call("pane.dismiss", { id }).then(() => `Dismissed ${id}.`) },
  ];
}

/** What may get a waiting task going again. One that waits for an approval is answered through that. */
function unblock(target: Task | Pane): Action[] {
  if (target.reason === "budget") return [raiseBudget(target)];
  return ["approval", "question", "dependency", "subtasks", "screening"].includes(target.reason ?? "")
    ? []
    : [retry(target)];
}

const canBeLanded = ({ ready, notReady, changes }: Task): boolean =>
  !!changes?.files && (ready === true || (notReady !== undefined && isAcceptable(notReady.reason)));

export function taskActions(task: Task, pane?: Pane): Offered[] {
  const { status, agent, detail } = task;
  const replies = agent === undefined ? [] : [reply(task, status === "done" ? "Ask for changes" : "Reply", detail)];
  if (status === "done") return [...(canBeLanded(task) ? [landAction(task)] : []), ...replies, ...decisions(task)];
  if (isFinished(status)) return [retry(task), ...replies, ...decisions(task), ...dismissal(pane)];
  return [...(status === "waiting" ? unblock(task) : []), ...replies, stop(task)];
}

function typeInto({ id, title }: Pane): Action {
  const fields = [{ name: "text", label: "Line", hint: "typed into its terminal, with Enter after it" }];
  return {
    key: "r",
    label: "Reply",
    scope: "admin",
    form: { title: `Reply: ${title}`, verb: "Send", fields },
    run: (daemon, { text }) => daemon.call("pane.send", { id, text }).then(() => `Sent to ${id}.`),
  };
}

export function paneActions(pane: Pane): Action[] {
  if (pane.terminal) return [typeInto(pane)];
  const { state, harness, reason, detail } = pane;
  const done = state === "done" && reason !== "cancelled";
  const replies = harness === "command" ? [] : [reply(pane, done ? "Ask for changes" : "Reply", detail)];
  if (done) return replies;
  if (state === "done" || state === "error") return [retry(pane), ...replies, ...dismissal(pane)];
  return [...(state === "blocked" ? unblock(pane) : []), ...replies, stop(pane)];
}

export function approvalActions(approval: Approval): Action[] {
  const { id, needs, taskId, repo } = approval;
  const approve = (key: string, label: string, note: string, widen?: Params<"approval.decide">["widen"]): Action => ({
    key,
    label,
    scope: "approve",
    form: { title: label, note, approval },
    run: (daemon) => daemon.call("approval.decide", { id, decision: "approve", widen }).then(() => "Approved."),
  });
  const reason = { name: "reason", label: "Reason", hint: "optional; the agent is told" };
  const deny: Action = {
    key: "d",
    label: "Deny",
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

export function scheduleActions({ name, paused }: Schedule): Action[] {
  const [method, label, done] = paused
    ? (["schedule.resume", "Resume", "Resumed"] as const)
    : (["schedule.pause", "Pause", "Paused"] as const);
  return [
    { key: "p", label, run: (daemon) => daemon.call(method, { name }).then(() => `${done} ${name}.`) },
    {
      key: "t",
      label: "Run now",
      form: { title: `Run now: ${name}`, note: "Its next time stays as it is." },
      run: async (daemon) => `Submitted ${(await daemon.call("schedule.run", { name })).task.id}.`,
    },
  ];
}

export function submitAction(agents: string[], repo?: string): Action {
  const fields: Field[] = [
    { name: "title", label: "Title", required: true, hint: "what is to be done, in a line" },
    { name: "description", label: "Details", long: true },
    { name: "repo", label: "Repository", initial: repo, hint: "a path or a configured name; else a scratch directory" },
    { name: "verify", label: "Check", hint: "must exit 0; else the repository's own" },
    { name: "agent", label: "Agent", choices: agents, hint: "any that fits" },
    { name: "usd", label: "Budget", hint: "dollars" },
  ];
  return {
    key: "c",
    label: "New task",
    form: { title: "New task", verb: "Submit", fields },
    async run(daemon, { title = "", usd, ...rest }) {
      const { task, warnings = [] } = await daemon.call("task.intake", { title, budgetUsd: dollarsIn(usd), ...rest });
      return [`Submitted ${task.id}.`, ...warnings].join(" ");
    },
  };
}

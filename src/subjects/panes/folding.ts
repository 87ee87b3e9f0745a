import type { Tx } from "../../ground/ledger/ledger.ts";
import type { AttemptEvent } from "../../ground/protocol/attempt-event.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { TaskStatus } from "../../ground/protocol/task.ts";
import type { AttemptRow } from "../tasks/attempt-row.ts";
import { candidatesOf, hasCandidates, isApart } from "../tasks/candidates.ts";
import { isErrand } from "../tasks/errands.ts";
import { laneOf, type TaskRow, workOf } from "../tasks/row.ts";
import { type PaneRow, paneOfTask, paneView } from "./lifecycle.ts";

const TOOL_LENGTH = 160;
const MESSAGE_LENGTH = 4000;

export function announcePane(tx: Tx, task: number): void {
  const pane = paneOfTask(tx, task);
  if (pane) tx.emit("pane.changed", { pane: paneView(tx, pane) });
}

/** What an event changes in its pane, beyond showing that it is alive. */
function fold(pane: PaneRow, event: AttemptEvent): Partial<PaneRow> {
  switch (event.type) {
    case "phase":
      return { phase: event.phase, idle: 0, tool: null };
    case "prompt":
      return { idle: 0 };
    case "idle":
      return { idle: 1, tool: null };
    case "tool_start": {
      const tools = new Map<string, number>(Object.entries(JSON.parse(pane.tools)));
      tools.set(event.tool, (tools.get(event.tool) ?? 0) + 1);
      const tool = clipEnd(`${event.tool}: ${event.summary}`, TOOL_LENGTH);
      return { tool, tools: JSON.stringify(Object.fromEntries(tools)) };
    }
    case "tool_end":
      return { tool: null };
    case "message":
      return { last_message: clipEnd(event.text, MESSAGE_LENGTH) };
    default:
      return {};
  }
}

export function openPane(tx: Tx, task: TaskRow, spec: AttemptSpec): void {
  tx.run(
    `INSERT INTO panes (task, harness, started_at, last_event_at) VALUES (?1, ?2, ?3, ?3)
       ON CONFLICT DO UPDATE SET harness = iif(?4, harness, ?2), phase = NULL, idle = 0, stalled = 0, tool = NULL, last_event_at = ?3`,
    task.no,
    spec.agent.harness,
    tx.now,
    // A pane stays its author's while a reviewer is at work.
    spec.review !== undefined,
  );
}

const isOpenFailure = (task: TaskRow): boolean =>
  task.status === "failed" && !workOf(task).rejected && !isErrand(task) && !isApart(task);

/** No agent has run for a task that ends with its candidates, yet it is that task's end which the operator must see. */
function inheritPane(tx: Tx, task: TaskRow): void {
  const chosen = workOf(task).choice?.candidate;
  for (const { no } of candidatesOf(tx, task).filter(({ id }) => (chosen ?? id) === id)) {
    tx.run(
      `INSERT OR IGNORE INTO panes (task, harness, tools, last_message, started_at, last_event_at)
       SELECT ?, harness, tools, last_message, started_at, last_event_at FROM panes WHERE task = ?`,
      task.no,
      no,
    );
  }
}

/** A task that fails before any attempt needs the operator too. Gives whether it has a pane, as it does while failed. */
function followUnstarted(tx: Tx, task: TaskRow, previous: TaskStatus | undefined): boolean {
  if (task.status === "failed") {
    tx.run(
      "INSERT OR IGNORE INTO panes (task, harness, started_at, last_event_at) VALUES (?1, ?2, ?3, ?3)",
      task.no,
      laneOf(task).by === "command" ? "command" : "",
      tx.now,
    );
  } else if (previous === "failed" && tx.run("DELETE FROM panes WHERE task = ?", task.no).changes > 0) {
    tx.emit("pane.removed", { id: task.id });
  }
  return task.status === "failed";
}

export function followTask(tx: Tx, task: TaskRow, previous: TaskStatus | undefined): void {
  if (isFinished(task.status) && hasCandidates(task)) inheritPane(tx, task);
  else if (task.attempts === 0 && !hasCandidates(task) && !followUnstarted(tx, task, previous)) return;
  if (previous === task.status) {
    // A failure may have been rejected, or that may have been undone.
    if (task.status === "failed") {
      tx.run("UPDATE panes SET unhandled = ? AND NOT dismissed WHERE task = ?", Number(isOpenFailure(task)), task.no);
    }
    if (task.status === "waiting" || task.status === "failed") announcePane(tx, task.no);
    return;
  }
  const closedAt = isFinished(task.status) ? tx.now : null;
  tx.run(
    "UPDATE panes SET closed_at = ?, stalled = 0, dismissed = 0, unhandled = ?, last_event_at = ? WHERE task = ?",
    closedAt,
    Number(isOpenFailure(task)),
    tx.now,
    task.no,
  );
  announcePane(tx, task.no);
}

/** Keeps a task's pane in step with its attempts' events. */
export function foldEvent(tx: Tx, attempt: AttemptRow, event: AttemptEvent): void {
  const before = paneOfTask(tx, attempt.task);
  if (!before) return;
  const isAside = attempt.role === "review" && event.type === "message";
  const pane = { ...before, ...(!isAside && fold(before, event)), stalled: 0, last_event_at: tx.now };
  tx.run(
    `UPDATE panes SET phase = $phase, idle = $idle, stalled = $stalled, tool = $tool, tools = $tools,
         last_message = $last_message, last_event_at = $last_event_at WHERE task = $no`,
    pane,
  );
  const shown = ["phase", "idle", "stalled", "tool"] as const;
  if (event.type === "usage" || shown.some((field) => pane[field] !== before[field])) {
    tx.emit("pane.changed", { pane: paneView(tx, pane) });
  }
}

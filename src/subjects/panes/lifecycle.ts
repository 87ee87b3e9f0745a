import type { Reader } from "../../ground/ledger/sql.ts";
import type { Phase } from "../../ground/protocol/attempt-event.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import type { Pane, PaneState } from "../../ground/protocol/pane.ts";
import { PASSING_WAITS } from "../../ground/protocol/statuses.ts";
import { isErrand } from "../tasks/errands.ts";
import type { TaskRow } from "../tasks/row.ts";
import { costOf } from "../tasks/view.ts";

export interface PaneRow extends TaskRow {
  harness: string;
  phase: Phase | null;
  idle: number;
  stalled: number;
  dismissed: number;
  tool: string | null;
  tools: string;
  last_message: string | null;
  started_at: number;
  last_event_at: number;
}

const DETAIL_LENGTH = 1000;

export const PANES = "SELECT * FROM panes JOIN tasks ON no = task";

/** The one lifecycle of every harness. It follows from the task, so the two cannot disagree. */
function stateOf(pane: PaneRow): PaneState {
  switch (pane.status) {
    case "claimed":
    case "started":
      return pane.idle ? "idle" : "working";
    case "queued":
      return "idle";
    case "waiting":
      return PASSING_WAITS.has(pane.reason ?? "") ? "idle" : "blocked";
    case "done":
    case "cancelled":
      return "done";
    case "failed":
      return "error";
  }
}

export function paneView(pane: PaneRow): Pane {
  const state = stateOf(pane);
  const live = pane.live_attempt !== null;
  const stalled = state === "working" && pane.stalled === 1;
  return {
    id: pane.id,
    title: pane.title,
    agent: pane.agent ?? "",
    harness: pane.harness,
    state,
    phase: (live && pane.phase) || undefined,
    tool: (live && pane.tool) || undefined,
    reason: pane.status === "cancelled" ? pane.status : (pane.reason ?? undefined),
    detail: pane.detail === null ? undefined : clipEnd(pane.detail, DETAIL_LENGTH),
    live,
    stalled,
    needsAttention: stalled || state === "blocked" || (state === "error" && !pane.dismissed && !isErrand(pane)),
    costUsd: costOf(pane),
    startedAt: pane.started_at,
    lastEventAt: pane.last_event_at,
  };
}

export function paneOfTask(reader: Reader, task: number): PaneRow | undefined {
  return reader.get(`${PANES} WHERE task = ?`, task);
}

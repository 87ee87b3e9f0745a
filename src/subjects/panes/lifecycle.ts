import type { Reader } from "../../ground/ledger/sql.ts";
import type { Phase } from "../../ground/protocol/attempt-event.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { settledBy } from "../../ground/protocol/obstacles.ts";
import type { Pane, PaneState } from "../../ground/protocol/pane.ts";
import { passesByItself } from "../../ground/protocol/reasons.ts";
import type { TaskRow } from "../tasks/row.ts";
import { isBeingChecked, laneOf, taskByNo } from "../tasks/row.ts";
import { costOf } from "../tasks/view.ts";
import { obstaclesTo } from "../work/revisions/readiness.ts";
import { newestRevision } from "../work/revisions/row.ts";

export interface PaneRow extends TaskRow {
  harness: string;
  phase: Phase | null;
  idle: number;
  stalled: number;
  unhandled: number;
  tool: string | null;
  tools: string;
  last_message: string | null;
  started_at: number;
  last_event_at: number;
}

const DETAIL_LENGTH = 1000;

function panesWhere(reader: Reader, condition: string, ...bindings: number[]): PaneRow[] {
  const own = reader.all<{ task: number }>(`SELECT * FROM panes WHERE ${condition}`, ...bindings);
  return own.map((pane) => Object.assign(pane, taskByNo(reader, pane.task)) as PaneRow & typeof pane);
}

export const openPanes = (reader: Reader): PaneRow[] => panesWhere(reader, "closed_at IS NULL");

export const closedPanes = (reader: Reader, limit: number): PaneRow[] =>
  panesWhere(reader, "closed_at IS NOT NULL ORDER BY closed_at DESC LIMIT ?", limit);

/** The failures that the operator has yet to deal with, newest first. */
export const unhandledPanes = (reader: Reader, limit: number): PaneRow[] =>
  panesWhere(reader, "unhandled ORDER BY closed_at DESC LIMIT ?", limit);

/** The one lifecycle of every harness. It follows from the task, so the two cannot disagree. */
function stateOf(pane: PaneRow): PaneState {
  switch (pane.status) {
    case "claimed":
    case "started":
      return pane.idle ? "idle" : "working";
    case "queued":
      return "idle";
    case "waiting":
      return passesByItself(pane.reason) ? "idle" : "blocked";
    case "done":
    case "cancelled":
      return "done";
    case "failed":
      return "error";
  }
}

export function paneView(reader: Reader, pane: PaneRow): Pane {
  const revision = newestRevision(reader, pane.no);
  const [obstacle] = laneOf(pane).repo === undefined ? [] : obstaclesTo(reader, pane, revision);
  const state = stateOf(pane);
  const live = pane.live_attempt !== null || isBeingChecked(pane);
  const stalled = state === "working" && pane.stalled === 1;
  return {
    id: pane.id,
    title: pane.title,
    agent: pane.agent ?? "",
    harness: pane.harness,
    state,
    status: pane.status,
    attempts: pane.attempts,
    revision: revision?.number,
    settled: settledBy(obstacle),
    phase: (live && pane.phase) || undefined,
    tool: (live && pane.tool) || undefined,
    reason: pane.status === "cancelled" ? pane.status : (pane.reason ?? undefined),
    detail:
      (pane.reason === "question" ? pane.detail : pane.detail && clipEnd(pane.detail, DETAIL_LENGTH)) ?? undefined,
    live,
    stalled,
    needsAttention: stalled || state === "blocked" || pane.unhandled === 1,
    costUsd: costOf(pane),
    startedAt: pane.started_at,
    lastEventAt: pane.last_event_at,
  };
}

export function paneOfTask(reader: Reader, task: number): PaneRow | undefined {
  return panesWhere(reader, "task = ?", task)[0];
}
